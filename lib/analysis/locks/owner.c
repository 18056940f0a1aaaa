#include "analysis/locks/owner.h"

enum {
    MUTEX_CONTENDED = 2
};

/* The company that an access had. Cells are stored plus one, so that 0 is none. */
struct company {
    bool alone;
    uint32_t all_wait_on;  /* every other party's thread was asleep on this cell */
    uint32_t acquired;     /* its thread had slept on this cell, and has yet to wake it */
    uint32_t next_to_wake; /* its thread was the next to wake this cell */
};

struct holders {
    struct map companies;   /* by seq, for accesses that have a sample */
    struct map wakes;       /* by party and cell: its last wake */
    struct map unaccounted; /* parties that may have made wakes that the trace lacks */
    struct arena arena;
};

struct wake_key {
    const struct party *party;
    uintptr_t cell;
};

struct progress {
    bool live;
    struct party *party;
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

struct sweep {
    struct image *image;
    struct holders *holders;
    struct map progress;
    VEC(struct progress *) all;
    VEC(struct progress *) sleepers;
    VEC(uint32_t) creations;
    struct map last_wake; /* by cell */
    size_t live;
    size_t created;
    size_t started;
    uint32_t last_end;
    const struct party *last_ended;
    uint32_t last_other_end; /* by a party other than last_ended */
};

static struct progress *progress_of(struct sweep *sweep, uint32_t thread)
{
    void **place = map_place(&sweep->progress, &thread, sizeof thread);
    if (!*place) {
        *place = arena_allocate(&sweep->holders->arena, 1, sizeof(struct progress));
        VEC_PUSH(sweep->all, *place);
    }
    return *place;
}

/* A helper that outlives its test, and never uses the environment, is taken to hold nothing. */
static bool could_hold(const struct thread *thread)
{
    if (!image_is_libtest(thread->image) || thread->uses_environment)
        return true;
    return thread->test &&
           (thread->test->head == thread || (thread->end && thread->test->head->end &&
                                             thread->end->seq < thread->test->head->end->seq));
}

static void begin(struct sweep *sweep, struct thread *thread)
{
    struct progress *progress = progress_of(sweep, thread->id);
    if (progress->live || !could_hold(thread))
        return;
    progress->live = true;
    progress->party = image_is_libtest(sweep->image) && thread->test ? thread->test : &thread->self;
    progress->party->live_threads++;
    sweep->live++;
}

static void end(struct sweep *sweep, struct progress *progress, uint32_t seq)
{
    if (!progress->live)
        return;
    progress->live = false;
    progress->party->live_threads--;
    sweep->live--;
    if (sweep->last_ended != progress->party)
        sweep->last_other_end = sweep->last_end;
    sweep->last_ended = progress->party;
    sweep->last_end = seq;
}

static void take_wake(struct sweep *sweep, struct progress *progress,
                      const struct record_futex *record)
{
    void **place = map_place(&sweep->last_wake, &record->cell, sizeof record->cell);
    const struct record_futex *previous = *place;
    VEC_EACH (sighting, progress->since_futex) {
        /* Whoever takes a mutex after sleeping on it marks it contended, and so wakes it too. */
        if (progress->resumed_from == record->cell + 1)
            (*sighting)->company->acquired = record->cell + 1;
        if (!previous || previous->head.seq < (*sighting)->seq)
            (*sighting)->company->next_to_wake = record->cell + 1;
    }
    *place = (void *)(uintptr_t)record;
}

static void take_futex(struct sweep *sweep, struct progress *progress,
                       const struct record_futex *record)
{
    struct thread *thread = image_thread(sweep->image, record->head.thread);
    struct wake_key key = {thread ? thread->test : NULL, record->cell};
    if (++progress->futex_records >= THREAD_MAX_FUTEX_RECORDS)
        *map_place(&sweep->holders->unaccounted, &key.party, sizeof(struct party *)) =
            sweep->holders;
    if (record->step == FUTEX_STEP_WAKE) {
        take_wake(sweep, progress, record);
        *map_place(&sweep->holders->wakes, &key, sizeof key) = (void *)(uintptr_t)record;
    }
    progress->since_futex.count = 0;
    progress->resumed_from = record->step == FUTEX_STEP_RESUME ? record->cell + 1 : 0;
    if (record->step == FUTEX_STEP_SLEEP && !progress->asleep_on)
        VEC_PUSH(sweep->sleepers, progress);
    for (size_t i = 0; record->step != FUTEX_STEP_SLEEP && i < sweep->sleepers.count; i++) {
        if (sweep->sleepers.items[i] == progress)
            sweep->sleepers.items[i] = sweep->sleepers.items[--sweep->sleepers.count];
    }
    progress->asleep_on = record->step == FUTEX_STEP_SLEEP ? record->cell + 1 : 0;
}

static uint32_t cell_that_all_wait_on(const struct sweep *sweep, const struct party *party,
                                      size_t others)
{
    uint32_t cell = 0;
    size_t asleep = 0;
    for (size_t i = 0; others <= sweep->sleepers.count && i < sweep->sleepers.count; i++) {
        const struct progress *sleeper = sweep->sleepers.items[i];
        if (!sleeper->live || sleeper->party == party)
            continue;
        if (cell && sleeper->asleep_on != cell)
            return 0;
        cell = sleeper->asleep_on;
        asleep++;
    }
    return asleep == others ? cell : 0;
}

static void take_access(struct sweep *sweep, struct progress *progress,
                        const struct record_access *record)
{
    struct arena *arena = &sweep->holders->arena;
    struct company *company = arena_allocate(arena, 1, sizeof *company);
    *map_place(&sweep->holders->companies, &record->head.seq, sizeof record->head.seq) = company;
    VEC_PUSH(progress->since_futex, arena_copy(arena, &(struct sighting){record->head.seq, company},
                                               1, sizeof(struct sighting)));

    /* The sample was taken some time after the thread's previous record, and a repeated read
     * stands for later ones too. */
    uint32_t other_end =
        sweep->last_ended == progress->party ? sweep->last_other_end : sweep->last_end;
    bool repeats = access_result(record)->calls / 2 > 1;
    if (!progress->live || other_end > progress->last_seq ||
        (repeats && sweep->created != sweep->started))
        return;
    size_t others = sweep->live - progress->party->live_threads;
    company->alone = !others;
    if (others && !repeats)
        company->all_wait_on = cell_that_all_wait_on(sweep, progress->party, others);
}

static int compare_seqs(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

struct holders *holders_survey(struct image *image)
{
    struct sweep sweep = {.image = image, .holders = must_allocate(1, sizeof *sweep.holders)};
    VEC_EACH (thread, image->threads) {
        if ((*thread)->start)
            VEC_PUSH(sweep.creations, (*thread)->start->parent_seq);
    }
    VEC_SORT(sweep.creations, compare_seqs);
    if (!image_is_libtest(image))
        begin(&sweep, image_thread(image, 1));

    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_head *head = image->records[i];
        struct progress *progress = progress_of(&sweep, head->thread);
        while (sweep.created < sweep.creations.count &&
               sweep.creations.items[sweep.created] < head->seq)
            sweep.created++;
        if (head->type == RECORD_THREAD_START) {
            sweep.started++;
            begin(&sweep, image_thread(image, head->thread));
        } else if (head->type == RECORD_THREAD_END) {
            end(&sweep, progress, head->seq);
        } else if (head->type == RECORD_FUTEX) {
            take_futex(&sweep, progress, (const void *)head);
        } else if (head->type == RECORD_ACCESS && sample_of(head).count) {
            take_access(&sweep, progress, (const void *)head);
        }
        /* These two are written between a sample and the record that it goes into. */
        if (head->type != RECORD_WATCH && head->type != RECORD_MODULE)
            progress->last_seq = head->seq;
    }
    VEC_EACH (progress, sweep.all)
        VEC_FREE((*progress)->since_futex);
    VEC_FREE(sweep.all);
    VEC_FREE(sweep.sleepers);
    VEC_FREE(sweep.creations);
    map_free(&sweep.progress);
    map_free(&sweep.last_wake);
    return sweep.holders;
}

void holders_free(struct holders *holders)
{
    if (!holders)
        return;
    map_free(&holders->companies);
    map_free(&holders->wakes);
    map_free(&holders->unaccounted);
    arena_free(&holders->arena);
    free(holders);
}

bool holders_may_serve_others(const struct event *event)
{
    const struct thread *thread = event->thread, *head = event->test ? event->test->head : thread;
    return head->end && (!thread->end || thread->end->seq > head->end->seq);
}

/* A std mutex stays contended until its holder drops it, which that cannot do without a wake. */
bool holders_rule_out(const struct holders *holders, const struct event *event,
                      const struct static_lock *lock)
{
    const struct image *image = event->thread->image;
    const struct party *test = event->test;
    if (!image_is_libtest(image) || image->record->libc == LIBC_APPLE ||
        image->model->summary.lost || !test || !test->head->end ||
        holders_may_serve_others(event) || lock->shape != SHAPE_BYTE ||
        lock->byte_mode != HOLD_EXCLUSIVE || !lock->has_futex ||
        static_lock_state(lock, sample_of(&event->record->head)) != MUTEX_CONTENDED ||
        map_get(&holders->unaccounted, &test, sizeof(struct party *)))
        return false;
    const struct record_futex *wake =
        map_get(&holders->wakes, &(struct wake_key){test, lock->cell}, sizeof(struct wake_key));
    return !wake || wake->head.seq < event->seq;
}

bool holders_certain(const struct holders *holders, const struct event *event,
                     const struct static_lock *lock)
{
    const struct company *company = map_get(&holders->companies, &event->seq, sizeof event->seq);
    if (!company)
        return false;
    uint32_t cell = lock->cell + 1;
    if (company->alone || company->all_wait_on == cell)
        return true;
    if (lock->shape != SHAPE_BYTE || lock->byte_mode == HOLD_SHARED)
        return false;
    /* The holder of a contended mutex has to wake it before anyone else can. */
    bool contended = static_lock_state(lock, sample_of(&event->record->head)) == MUTEX_CONTENDED;
    return company->acquired == cell ||
           (contended && event->calls == 1 && company->next_to_wake == cell);
}
