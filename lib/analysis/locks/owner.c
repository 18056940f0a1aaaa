#include "analysis/locks/owner.h"

enum {
    MUTEX_CONTENDED = 2
};

/* The company that an access had. Lock words are stored plus one, so that 0 is none. */
struct company {
    bool alone;
    uint32_t all_wait_on;  /* every other party's thread was asleep on this lock word */
    uint32_t acquired;     /* its thread had slept on this lock word, and has yet to wake it */
    uint32_t next_to_wake; /* its thread was the next to wake this lock word */
};

struct owners {
    struct map companies;   /* by seq, for accesses that have a sample */
    struct map wakes;       /* by party and lock word: its last wake */
    struct map unaccounted; /* parties that may have made wakes that the trace lacks */
    struct arena arena;
};

struct wake_key {
    const struct party *party;
    uintptr_t lock_word;
};

struct progress {
    bool live;
    const struct party *party;
    uint32_t *live_threads; /* of its party */
    uint32_t last_seq;
    uint32_t futex_records;
    uint32_t asleep_on;
    uint32_t resumed_from;
    VEC(struct sighting *) since_futex;
};

struct sighting {
    uint32_t seq;
    struct company *company;
};

struct survey {
    const struct image *image;
    struct owners *owners;
    struct map progress;
    struct map live_threads; /* by party */
    VEC(struct progress *) all;
    VEC(struct progress *) sleepers;
    VEC(uint32_t) creations;
    struct map last_wake; /* by lock word */
    size_t live;
    size_t created;
    size_t started;
    uint32_t last_end;
    const struct party *last_ended;
    uint32_t last_other_end; /* by a party other than last_ended */
};

static struct progress *progress_of(struct survey *survey, uint32_t thread)
{
    void **place = map_place(&survey->progress, &thread, sizeof thread);
    if (!*place) {
        *place = arena_allocate(&survey->owners->arena, 1, sizeof(struct progress));
        VEC_PUSH(survey->all, *place);
    }
    return *place;
}

/* A helper that outlives its test, and never uses the environment, is taken to hold nothing. */
static bool could_hold(const struct thread *thread)
{
    if (!thread->image->harness->tests_own_threads || thread->uses_environment)
        return true;
    return thread->test &&
           (thread->test->head == thread || (thread->end && thread->test->head->end &&
                                             thread->end->seq < thread->test->head->end->seq));
}

static void begin(struct survey *survey, struct thread *thread)
{
    struct progress *progress = progress_of(survey, thread->id);
    if (progress->live || !could_hold(thread))
        return;
    progress->live = true;
    progress->party =
        survey->image->harness->tests_own_threads && thread->test ? thread->test : &thread->self;
    void **count = map_place(&survey->live_threads, &progress->party, sizeof(struct party *));
    if (!*count)
        *count = arena_allocate(&survey->owners->arena, 1, sizeof(uint32_t));
    progress->live_threads = *count;
    ++*progress->live_threads;
    survey->live++;
}

static void end(struct survey *survey, struct progress *progress, uint32_t seq)
{
    if (!progress->live)
        return;
    progress->live = false;
    --*progress->live_threads;
    survey->live--;
    if (survey->last_ended != progress->party)
        survey->last_other_end = survey->last_end;
    survey->last_ended = progress->party;
    survey->last_end = seq;
}

static void take_wake(struct survey *survey, struct progress *progress,
                      const struct record_futex *record)
{
    void **place = map_place(&survey->last_wake, &record->lock_word, sizeof record->lock_word);
    const struct record_futex *previous = *place;
    VEC_EACH (sighting, progress->since_futex) {
        /* Whoever takes a mutex after sleeping on it marks it contended, and so wakes it too. */
        if (progress->resumed_from == record->lock_word + 1)
            (*sighting)->company->acquired = record->lock_word + 1;
        if (!previous || previous->head.seq < (*sighting)->seq)
            (*sighting)->company->next_to_wake = record->lock_word + 1;
    }
    *place = (void *)(uintptr_t)record;
}

static void take_futex(struct survey *survey, struct progress *progress,
                       const struct record_futex *record)
{
    struct thread *thread = image_thread(survey->image, record->head.thread);
    struct wake_key key = {thread ? thread->test : NULL, record->lock_word};
    if (++progress->futex_records >= THREAD_MAX_FUTEX_RECORDS)
        *map_place(&survey->owners->unaccounted, &key.party, sizeof(struct party *)) =
            survey->owners;
    if (record->step == FUTEX_STEP_WAKE) {
        take_wake(survey, progress, record);
        *map_place(&survey->owners->wakes, &key, sizeof key) = (void *)(uintptr_t)record;
    }
    progress->since_futex.count = 0;
    progress->resumed_from = record->step == FUTEX_STEP_RESUME ? record->lock_word + 1 : 0;
    if (record->step == FUTEX_STEP_SLEEP && !progress->asleep_on)
        VEC_PUSH(survey->sleepers, progress);
    for (size_t i = 0; record->step != FUTEX_STEP_SLEEP && i < survey->sleepers.count; i++) {
        if (survey->sleepers.items[i] == progress)
            survey->sleepers.items[i] = survey->sleepers.items[--survey->sleepers.count];
    }
    progress->asleep_on = record->step == FUTEX_STEP_SLEEP ? record->lock_word + 1 : 0;
}

static uint32_t lock_word_that_all_wait_on(const struct survey *survey, const struct party *party,
                                           size_t others)
{
    uint32_t lock_word = 0;
    size_t asleep = 0;
    for (size_t i = 0; others <= survey->sleepers.count && i < survey->sleepers.count; i++) {
        const struct progress *sleeper = survey->sleepers.items[i];
        if (!sleeper->live || sleeper->party == party)
            continue;
        if (lock_word && sleeper->asleep_on != lock_word)
            return 0;
        lock_word = sleeper->asleep_on;
        asleep++;
    }
    return asleep == others ? lock_word : 0;
}

static void take_access(struct survey *survey, struct progress *progress,
                        const struct record_access *record)
{
    struct arena *arena = &survey->owners->arena;
    struct company *company = arena_allocate(arena, 1, sizeof *company);
    *map_place(&survey->owners->companies, &record->head.seq, sizeof record->head.seq) = company;
    VEC_PUSH(progress->since_futex, arena_copy(arena, &(struct sighting){record->head.seq, company},
                                               1, sizeof(struct sighting)));

    /* The sample was taken some time after the thread's previous record, and a repeated read
     * stands for later ones too. */
    uint32_t other_end =
        survey->last_ended == progress->party ? survey->last_other_end : survey->last_end;
    bool repeats = access_result(record)->calls / 2 > 1;
    if (!progress->live || other_end > progress->last_seq ||
        (repeats && survey->created != survey->started))
        return;
    size_t others = survey->live - *progress->live_threads;
    company->alone = !others;
    if (others && !repeats)
        company->all_wait_on = lock_word_that_all_wait_on(survey, progress->party, others);
}

static int compare_seqs(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

struct owners *owners_survey(const struct image *image)
{
    struct survey survey = {.image = image, .owners = must_allocate(1, sizeof *survey.owners)};
    VEC_EACH (thread, image->threads) {
        if ((*thread)->start)
            VEC_PUSH(survey.creations, (*thread)->start->parent_seq);
    }
    VEC_SORT(survey.creations, compare_seqs);
    if (!image->harness->tests_own_threads)
        begin(&survey, image_thread(image, 1));

    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_head *head = image->records[i];
        struct progress *progress = progress_of(&survey, head->thread);
        while (survey.created < survey.creations.count &&
               survey.creations.items[survey.created] < head->seq)
            survey.created++;
        if (head->type == RECORD_THREAD_START) {
            survey.started++;
            begin(&survey, image_thread(image, head->thread));
        } else if (head->type == RECORD_THREAD_END) {
            end(&survey, progress, head->seq);
        } else if (head->type == RECORD_FUTEX) {
            take_futex(&survey, progress, (const void *)head);
        } else if (head->type == RECORD_ACCESS && sample_of(head).count) {
            take_access(&survey, progress, (const void *)head);
        }
        /* These two types come between a sample and its record, so they do not date the sample. */
        if (head->type != RECORD_SAMPLED && head->type != RECORD_MODULE)
            progress->last_seq = head->seq;
    }
    VEC_EACH (progress, survey.all)
        VEC_FREE((*progress)->since_futex);
    VEC_FREE(survey.all);
    VEC_FREE(survey.sleepers);
    VEC_FREE(survey.creations);
    map_free(&survey.progress);
    map_free(&survey.live_threads);
    map_free(&survey.last_wake);
    return survey.owners;
}

void owners_free(struct owners *owners)
{
    if (!owners)
        return;
    map_free(&owners->companies);
    map_free(&owners->wakes);
    map_free(&owners->unaccounted);
    arena_free(&owners->arena);
    free(owners);
}

bool owners_may_serve_others(const struct access *access)
{
    const struct thread *thread = access->thread,
                        *head = access->test ? access->test->head : thread;
    return head->end && (!thread->end || thread->end->seq > head->end->seq);
}

/* A std mutex stays contended until its owner drops it, which that cannot do without a wake. */
bool owners_rule_out(const struct owners *owners, const struct access *access,
                     const struct static_lock *lock)
{
    const struct image *image = access->thread->image;
    const struct party *test = access->test;
    if (!image->harness->tests_own_threads || image->record->libc == LIBC_APPLE ||
        image->model->summary.lost || !test || !test->head->end ||
        owners_may_serve_others(access) || lock->shape != SHAPE_BYTE ||
        lock->byte_mode != HOLD_EXCLUSIVE || !lock->has_futex ||
        static_lock_state(lock, sample_of(&access->record->head)) != MUTEX_CONTENDED ||
        map_get(&owners->unaccounted, &test, sizeof(struct party *)))
        return false;
    const struct record_futex *wake =
        map_get(&owners->wakes, &(struct wake_key){test, lock->lock_word}, sizeof(struct wake_key));
    return !wake || wake->head.seq < access->seq;
}

bool owners_certain(const struct owners *owners, const struct access *access,
                    const struct static_lock *lock)
{
    const struct company *company = map_get(&owners->companies, &access->seq, sizeof access->seq);
    if (!company)
        return false;
    uint32_t lock_word = lock->lock_word + 1;
    if (company->alone || company->all_wait_on == lock_word)
        return true;
    if (lock->shape != SHAPE_BYTE || lock->byte_mode == HOLD_SHARED)
        return false;
    /* The owner of a contended mutex has to wake it before anyone else can. */
    bool contended = static_lock_state(lock, sample_of(&access->record->head)) == MUTEX_CONTENDED;
    return company->acquired == lock_word ||
           (contended && access->calls == 1 && company->next_to_wake == lock_word);
}
