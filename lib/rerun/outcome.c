#include "rerun/outcome.h"

#include "rerun/harness.h"
#include "rerun/set_up_writes.h"
#include "rerun/test_order.h"

struct thread_state {
    struct outcome *outcome;          /* of the party that is this one thread */
    const struct outcome *blocked_by; /* the party that was paused meanwhile, or NULL */
    struct waking waking;
    uint32_t woken_at;
};

struct reading {
    struct rerun *rerun;
    struct map threads;     /* by id */
    struct map by_identity; /* outcomes, by lineage or a test's hash, with group and form */
    struct map by_test;
    uint32_t seq; /* of the record in hand */
    struct arena arena;
};

static struct thread_state *state_of(struct reading *reading, uint32_t thread)
{
    return map_need(&reading->threads, &thread, sizeof thread, sizeof(struct thread_state));
}

static struct outcome *outcome_of(struct reading *reading, uint32_t id)
{
    const struct thread *thread = image_thread_at(reading->rerun->image, id, reading->seq);
    struct outcome *own = state_of(reading, id)->outcome;
    return own || !thread ? own : map_get_of(&reading->by_test, thread->test);
}

static void **identity_place(struct reading *reading, uint32_t group, uint64_t lineage,
                             const char *test)
{
    uint64_t key[] = {group, lineage, lineage || !test ? 0 : hash_text(test)};
    return map_place(&reading->by_identity, key, sizeof key);
}

static void take_join(struct reading *reading, const struct record_scheduler *note)
{
    struct rerun *rerun = reading->rerun;
    const struct thread *thread = image_thread_at(rerun->image, note->head.thread, note->head.seq);
    if (!thread)
        return;
    struct outcome *single =
        *identity_place(reading, note->peer, party_lineage(&thread->self), NULL);
    if (rerun->schedule->flags & PLAN_BY_ARRIVAL && note->peer < rerun->schedule->parties.count)
        single = &rerun->outcomes[note->peer];
    const struct party *test = thread->test;
    struct outcome *whole = test ? *identity_place(reading, note->peer, 0, test->name) : NULL;
    if (single) {
        single->party = &thread->self;
        state_of(reading, thread->id)->outcome = single;
    } else if (whole) {
        state_of(reading, thread->id)->outcome = NULL; /* that of its last span */
        whole->party = test;
        *map_place_of(&reading->by_test, test) = whole;
    }
}

/* A repeated read has no record of its own, so the latest record may be another call's. */
static const struct access *point_of_pause(const struct rerun *rerun,
                                           const struct record_scheduler *hold)
{
    if (hold->peer >= rerun->schedule->steps.count)
        return NULL;
    const struct step *step = &rerun->schedule->steps.items[hold->peer];
    const struct image *image = rerun->image;
    for (size_t i = image->accesses.count; i-- > 0;) {
        const struct access *access = image->accesses.items[i];
        if (access->seq < hold->head.seq && access->thread->id == hold->head.thread &&
            points_passed(image->record->libc, access->op, access->record->effect,
                          step->resource && strcmp(access->name, step->resource) == 0) &
                1U << step->point)
            return access;
    }
    return NULL;
}

static const struct access *call_after(const struct rerun *rerun,
                                       const struct record_scheduler *hold)
{
    VEC_EACH (access, rerun->image->accesses) {
        if ((*access)->seq > hold->head.seq && (*access)->thread->id == hold->head.thread)
            return *access;
    }
    return NULL;
}

static void take_hold(struct rerun *rerun, struct pause *pause, const struct record_scheduler *note)
{
    uint32_t seq = note->head.seq;
    if (note->event == SCHEDULER_HOLD && note->detail == HOLD_AT_POINT) {
        const struct schedule *schedule = rerun->schedule;
        bool is_before = note->peer < schedule->steps.count &&
                         schedule->steps.items[note->peer].point == POINT_ARRIVAL;
        const struct access *call = (is_before ? call_after : point_of_pause)(rerun, note);
        *pause = (struct pause){is_before ? NULL : call, call, seq, UINT32_MAX, UINT32_MAX, NULL};
        rerun->first_point = rerun->first_point ? rerun->first_point : pause->point;
        return;
    }
    if (!pause->call || pause->call->thread->id != note->head.thread)
        return;
    bool handing_over = pause->release && pause->release->detail == GO_HAND_OVER;
    if (note->event == SCHEDULER_HOLD && note->detail == HOLD_HANDED_OVER && handing_over) {
        pause->adjacent_until = UINT32_MAX;
    } else if (note->event == SCHEDULER_GO && pause->adjacent_until == UINT32_MAX) {
        pause->inside_until = pause->release ? pause->inside_until : seq;
        pause->adjacent_until = seq;
        pause->release = note;
    }
}

static void take_block(struct reading *reading, const struct record_scheduler *note)
{
    const struct outcome *paused = outcome_of(reading, note->head.thread);
    struct outcome *blocked = outcome_of(reading, note->peer);
    if (!paused || !paused->pause.call || paused->pause.adjacent_until != UINT32_MAX)
        return;
    state_of(reading, note->peer)->blocked_by = paused;
    if (blocked)
        blocked->was_blocked = true;
}

static void take_wake(struct reading *reading, const struct record_scheduler *note)
{
    const struct outcome *waker = outcome_of(reading, note->head.thread);
    struct outcome *woken = outcome_of(reading, note->peer);
    struct thread_state *sleeper = state_of(reading, note->peer);
    struct waking waking = state_of(reading, note->head.thread)->waking;
    if (waker && waker->pause.release && waker != woken) {
        waking = (struct waking){waker, note, waker->pause.call, true, true};
    } else if (waking.waker) {
        waking.is_direct = false;
        waking.is_same_lock &= note->object == waking.wake->object;
    }
    /* A lock that a third thread happened to hold could have been taken first another time. */
    bool is_hooked_lock = note->detail == WAIT_MUTEX || note->detail == WAIT_RWLOCK;
    if (!waking.waker || waking.waker == woken || (woken && !sleeper->blocked_by) ||
        (is_hooked_lock && !waking.is_same_lock))
        return;
    sleeper->waking = waking;
    sleeper->woken_at = note->head.seq;
    if (woken && !woken->waking.waker)
        woken->waking = waking;
}

/* Closing a file drops its lock with no wake, so the end of the wait must stand for that. The
 * holder has got no further: it pauses at each access for as long as the waiter is awake. */
static void take_resumption(struct reading *reading, const struct record_scheduler *note)
{
    struct thread_state *state = state_of(reading, note->head.thread);
    struct outcome *woken = outcome_of(reading, note->head.thread);
    if (note->detail != WAIT_FILE_LOCK || !state->blocked_by || state->waking.waker)
        return;
    state->waking =
        (struct waking){state->blocked_by, note, state->blocked_by->pause.call, true, true};
    state->woken_at = note->head.seq;
    if (woken && !woken->waking.waker)
        woken->waking = state->waking;
}

/* A thread that is started by a woken one has waited for the same party. */
static void take_start(struct reading *reading, const struct record_thread_start *start)
{
    const struct thread_state *parent = state_of(reading, start->parent);
    struct thread_state *own = state_of(reading, start->head.thread);
    if (!parent->waking.waker || parent->woken_at > start->parent_seq)
        return;
    own->waking = (struct waking){parent->waking.waker, parent->waking.wake,
                                  parent->waking.paused_at, false, false};
    own->woken_at = start->head.seq;
}

static void take_note(struct reading *reading, const struct record_scheduler *note)
{
    struct thread_state *state = state_of(reading, note->head.thread);
    if (note->event == SCHEDULER_JOINED) {
        take_join(reading, note);
        if (state->outcome && state->waking.waker)
            state->outcome->waking = state->waking;
    } else if (note->event == SCHEDULER_BLOCKED) {
        take_block(reading, note);
    } else if (note->event == SCHEDULER_RESUMED) {
        take_resumption(reading, note);
    } else if (note->event == SCHEDULER_WOKE) {
        take_wake(reading, note);
    } else if (note->event == SCHEDULER_HOLD || note->event == SCHEDULER_GO) {
        struct outcome *outcome = outcome_of(reading, note->head.thread);
        reading->rerun->gave_up |= note->event == SCHEDULER_GO && note->detail == GO_TIMEOUT;
        if (!outcome)
            return;
        outcome->went_on_early |=
            note->event == SCHEDULER_GO && (note->detail == GO_STALL || note->detail == GO_TIMEOUT);
        take_hold(reading->rerun, &outcome->pause, note);
    }
}

/* How far the plan got in IMAGE. A wrapper script takes it up too, but gets nowhere. */
static int progress_in(const struct image *image)
{
    int progress = 0;
    for (size_t i = 0; i < image->record_count && progress < 2; i++) {
        const struct record_scheduler *note = (const void *)image->records[i];
        if (note->head.type == RECORD_SCHEDULER && note->event == SCHEDULER_JOINED)
            progress = 1;
        if (note->head.type == RECORD_SCHEDULER && note->event == SCHEDULER_HOLD &&
            note->detail == HOLD_AT_POINT)
            progress = 2;
    }
    return progress;
}

/* Returns how many steps began. */
static size_t read_notes(struct rerun *rerun)
{
    struct reading reading = {.rerun = rerun};
    const struct schedule *schedule = rerun->schedule;
    uint32_t *first_turns = arena_allocate(&reading.arena, schedule->group_count, sizeof(uint32_t));
    size_t steps = 1;
    for (size_t i = 0; i < rerun->schedule->parties.count; i++) {
        const struct scheduled_party *party = rerun->outcomes[i].scheduled;
        *identity_place(&reading, party->group, party->lineage, party->test) = &rerun->outcomes[i];
    }
    for (size_t i = 0; i < rerun->image->record_count; i++) {
        const struct record_scheduler *note = (const void *)rerun->image->records[i];
        reading.seq = note->head.seq;
        if (note->head.type == RECORD_THREAD_START)
            take_start(&reading, (const void *)note);
        if (note->head.type != RECORD_SCHEDULER)
            continue;
        for (; note->event == SCHEDULER_STEP && steps <= note->peer; steps++) {
            uint32_t group = steps < schedule->steps.count ? schedule->steps.items[steps].group : 0;
            if (!first_turns[group] && group != schedule->steps.items[0].group)
                first_turns[group] = note->head.seq;
        }
        take_note(&reading, note);
    }
    for (size_t i = 0; i < schedule->parties.count; i++) {
        uint32_t group = schedule->parties.items[i].group;
        rerun->outcomes[i].first_turn = group == NO_GROUP ? 0 : first_turns[group];
    }
    map_free(&reading.threads);
    map_free(&reading.by_identity);
    map_free(&reading.by_test);
    arena_free(&reading.arena);
    return steps;
}

static bool had_turn(const struct schedule *schedule, uint32_t group, size_t steps)
{
    for (size_t i = 0; i < steps && i < schedule->steps.count; i++) {
        if (schedule->steps.items[i].group == group)
            return true;
    }
    return steps > schedule->steps.count;
}

static enum result program_result(const struct rerun *rerun)
{
    if (rerun->execution.timed_out)
        return RESULT_UNENDED;
    /* Python only prints an exception that ends a thread. */
    const char *output = rerun->execution.output;
    bool thread_failed = rerun->image && rerun->image->host & HOST_PYTHON && output &&
                         strstr(output, "Exception in thread ");
    return rerun->execution.status || thread_failed || rerun->harms.count ? RESULT_FAILED
                                                                          : RESULT_PASSED;
}

static enum result test_result(const struct rerun *rerun, const struct rerun_harness *harness,
                               const struct outcome *outcome, size_t steps)
{
    const char *output = rerun->execution.output, *name = outcome->scheduled->test;
    if ((rerun->execution.status || !rerun->is_whole) && harness->says_failed(output, name)) {
        char *message = harness->message(output, name);
        bool is_poisoned = strstr(message, "PoisonError");
        free(message);
        return is_poisoned ? RESULT_POISONED : RESULT_FAILED;
    }
    const struct party *test = outcome_test(outcome);
    if (rerun->is_whole)
        return test || outcome->scheduled->lineage ? RESULT_PASSED : RESULT_NOT_RUN;
    if (test && test_has_ended(test))
        return RESULT_PASSED;
    return test && had_turn(rerun->schedule, outcome->scheduled->group, steps) ? RESULT_UNENDED
                                                                               : RESULT_NOT_RUN;
}

/* A test that the harness ran too early shows nothing about the order that was wanted. */
static void discount_early_tests(struct rerun *rerun)
{
    ranked_list order = test_order_of(rerun->schedule);
    uint32_t latest = 0, latest_of_earlier_ranks = 0;
    VEC_EACH (ranked, order) {
        const struct party *test = image_test(rerun->image, ranked->name);
        if (ranked > order.items && ranked[-1].rank != ranked->rank)
            latest_of_earlier_ranks = latest;
        if (!test)
            continue;
        latest = test->began > latest ? test->began : latest;
        for (size_t i = 0;
             test->began < latest_of_earlier_ranks && i < rerun->schedule->parties.count; i++) {
            if (rerun->outcomes[i].party == test)
                rerun->outcomes[i].result = RESULT_NOT_RUN;
        }
    }
    VEC_FREE(order);
}

static void index_uses(struct rerun *rerun)
{
    rerun->locksets = locksets_compute(rerun->image, NULL);
    set_up_facts set_ups =
        rerun->recorded ? set_up_writes_in(rerun->recorded, rerun->image) : (set_up_facts){0};
    histories_gather_like(&rerun->histories, rerun->image, rerun->locksets, &set_ups,
                          rerun->recorded ? &rerun->recorded->histories : NULL);
    VEC_FREE(set_ups);
    VEC_EACH (history, rerun->histories.all) {
        VEC_EACH (use, (*history)->uses)
            *map_place(&rerun->uses, (const void *[]){*history, (*use)->test}, 2 * sizeof(void *)) =
                *use;
    }
}

void rerun_read(struct rerun *rerun, const struct image *recorded)
{
    const struct schedule *schedule = rerun->schedule;
    const struct rerun_harness *harness = rerun_harness_of(recorded);
    rerun->outcomes = must_allocate(schedule->parties.count, sizeof *rerun->outcomes);
    for (size_t i = 0; i < schedule->parties.count; i++)
        rerun->outcomes[i].scheduled = &schedule->parties.items[i];
    int best = 0;
    VEC_EACH (image, rerun->execution.model->images) {
        int progress = best < 2 ? progress_in(*image) : 0;
        rerun->image = progress > best ? *image : rerun->image;
        best = progress > best ? progress : best;
    }
    size_t steps = rerun->image ? read_notes(rerun) : 0;
    if (rerun->image)
        index_uses(rerun);

    const char *output = rerun->execution.output;
    rerun->is_whole = !rerun->execution.timed_out && !rerun->execution.signal &&
                      (!harness || !output || harness->is_whole(output));
    for (size_t i = 0; i < schedule->parties.count; i++) {
        struct outcome *outcome = &rerun->outcomes[i];
        outcome->result = harness && output && outcome->scheduled->test
                              ? test_result(rerun, harness, outcome, steps)
                              : program_result(rerun);
    }
    if (rerun->image && !recorded->harness->tests_overlap)
        discount_early_tests(rerun);
}

void rerun_forget(struct rerun *rerun)
{
    if (rerun->locksets)
        locksets_free(rerun->locksets);
    histories_free(&rerun->histories);
    map_free(&rerun->uses);
    VEC_FREE(rerun->harms);
    free(rerun->outcomes);
}

const struct use *rerun_use(const struct rerun *rerun, const struct outcome *outcome,
                            const char *resource)
{
    const void *key[] = {histories_find(&rerun->histories, resource), outcome_test(outcome)};
    return map_get(&rerun->uses, key, sizeof key);
}

enum result rerun_result(const struct rerun *rerun, const char *test)
{
    enum result worst = test ? RESULT_NOT_RUN : program_result(rerun);
    for (size_t i = 0; test && i < rerun->schedule->parties.count; i++) {
        const struct outcome *outcome = &rerun->outcomes[i];
        if (outcome->scheduled->test && strcmp(outcome->scheduled->test, test) == 0 &&
            outcome->result > worst)
            worst = outcome->result;
    }
    return worst;
}

bool rerun_was_stuck(const struct rerun *rerun, const struct pause *pause,
                     const struct access *access)
{
    return pause->release && pause->release->detail == GO_TIMEOUT &&
           access->seq > pause->release->head.seq &&
           access->record->head.time < pause->release->head.time + rerun->patience / 2;
}
