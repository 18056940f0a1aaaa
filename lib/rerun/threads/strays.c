/*
 * A thread that its test does not join may use a resource when the test has ended, and holds no
 * lock any more. When it did so in the recording is chance. So it is held back for as long as its
 * test can go on without it. If the test ends meanwhile, the thread is a stray, and is brought
 * together with each other user of the resource.
 */
#include "rerun/blame/blame.h"
#include "rerun/blame/suspicion.h"
#include "rerun/threads/threads.h"

/* The places of a meeting's parties. */
enum {
    OWN_TEST,
    THREAD,
    OTHER_TEST
};

struct stray {
    const struct thread *thread;
    const struct history *history;
    const struct touch *touch;
    struct step after_write; /* if the touch is one */
};

struct strays {
    VEC(struct stray) all;
    struct map known;
};

/* Threads that are held back in one process. Another test is paused, only to keep that alive. */
struct trial {
    struct strays *strays;
    VEC(const struct thread *) threads;
    const struct touch *pause;
    struct question question;
    uint64_t nanoseconds; /* of their tests */
};

struct trial_list {
    struct strays *strays;
    VEC(struct trial) all;
    struct map kinds;
};

/* The threads that one test starts at one place behave alike, so one stands for all. */
static uint64_t kind_of(const struct thread *thread)
{
    return hash_words((uintptr_t)thread->test, start_frames(thread->start),
                      thread->start->frame_count);
}

static bool writes(const struct touch *touch)
{
    return touch->access->kind == ACCESS_KIND_WRITE;
}

static void add_stray(struct strays *strays, struct stray stray)
{
    uint64_t key[] = {kind_of(stray.thread), (uintptr_t)stray.history, stray.touch->access->kind};
    if (set_add_key(&strays->known, key, sizeof key))
        VEC_PUSH(strays->all, stray);
}

static bool is_unjoined(const struct touch *touch)
{
    return touch->test == touch->access->test && thread_may_outlive_test(touch->access->thread) &&
           !touch->is_unlikely && !touch_is_set_up(touch) && touch->doubt != DOUBT_CACHED &&
           (!writes(touch) || touch_changes(touch));
}

/* Where USE's test is paused: at its first change, or unless NEEDS_CHANGE at its first touch. */
static const struct touch *meeting_place(const struct use *use, bool needs_change)
{
    const struct touch *change = first_change_among(&use->touches, use->history);
    VEC_EACH (touch, use->touches) {
        if (!needs_change && touch_is_own(*touch) && !(*touch)->is_unlikely)
            return *touch;
    }
    return change;
}

static struct question question_on(struct settler *settler, const struct history *history,
                                   const struct touch *late, const struct touch *other)
{
    struct witness witness = {writes(late) ? late : other, writes(late) ? other : late, false};
    enum race_kind kind =
        witness.other->access->kind == ACCESS_KIND_CHILD ? RACE_INHERIT : RACE_VALUE;
    return (struct question){settler_verdict(settler, kind, history), witness,
                             .doubt = DOUBT_WORKER};
}

/* THREAD's test ends. Then the party at PAUSED goes up to STEP, and the third one runs. */
static struct schedule order_of(const struct thread *thread, const struct party *other_test,
                                uint32_t paused, struct step step)
{
    struct schedule schedule = {0};
    schedule_add_party(&schedule, NEW_GROUP, &thread->test->head->self);
    schedule_add_party(&schedule, NEW_GROUP, &thread->self);
    schedule_add_party(&schedule, NEW_GROUP, other_test);
    schedule_run_to_end(&schedule, OWN_TEST);
    schedule_add_step(&schedule, paused, step);
    schedule_run_to_end(&schedule, paused == THREAD ? OTHER_TEST : THREAD);
    schedule_run_to_end(&schedule, paused);
    return schedule;
}

static bool is_by(const struct outcome *outcome, const struct access *access)
{
    return outcome->party && access_party(access, !outcome->party->is_test) == outcome->party;
}

/* ---- Finding them ---- */

/* SEEN as THREAD made it in the recording, which may have ended too early for that. */
static const struct touch *as_recorded(const struct history *history, const struct thread *thread,
                                       const struct touch *seen)
{
    VEC_EACH (touch, history->touches) {
        if ((*touch)->access->thread == thread && (*touch)->test == thread->test &&
            (*touch)->access->op == seen->access->op)
            return *touch;
    }
    return touch_as_seen(history->touches.items[0], seen);
}

static void note_late_touches(struct settler *settler, struct strays *strays,
                              const struct thread *thread, const struct rerun *rerun,
                              const struct outcome *outcome)
{
    VEC_EACH (seen, rerun->histories.all) {
        const struct history *history = histories_find(&settler->races->histories, (*seen)->name);
        if (!history || !history->touches.count || !settler_wants_history(settler, history))
            continue;
        VEC_EACH (touch, (*seen)->touches) {
            const struct access *access = (*touch)->access;
            if (!is_by(outcome, access) || !is_unjoined(*touch) || !access_outlives_test(access) ||
                (writes(*touch) && access->value == (*seen)->resting))
                continue;
            struct stray stray = {thread, history, as_recorded(history, thread, *touch),
                                  step_after(rerun->locksets, access, history->name, true)};
            if (stray.touch)
                add_stray(strays, stray);
        }
    }
}

/* A thread that is left in the trial did not appear, as when an earlier test's does its work. */
static void conclude_trial(struct settler *settler, const struct experiment *experiment,
                           const struct rerun *rerun, const struct outcome *outcomes)
{
    struct trial *trial = experiment->context;
    size_t count = trial->threads.count;
    trial->threads.count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct thread *thread = trial->threads.items[i];
        note_late_touches(settler, trial->strays, thread, rerun, &outcomes[i]);
        if (i && !outcomes[i].party)
            trial->threads.items[trial->threads.count++] = thread;
    }
}

/* The threads are its first parties. */
static struct experiment experiment_of(struct settler *settler, struct trial *trial)
{
    const struct touch *pause = trial->pause;
    struct experiment experiment = {.resource = pause->name,
                                    .question = trial->question,
                                    .conclude = conclude_trial,
                                    .context = trial};
    struct schedule *schedule = &experiment.schedule;
    uint32_t threads = NEW_GROUP;
    struct map tests = {0};
    VEC_EACH (thread, trial->threads)
        threads = schedule_add_party(schedule, threads, &(*thread)->self);
    VEC_EACH (thread, trial->threads) {
        if (set_add(&tests, (*thread)->test))
            schedule_add_turn(schedule, &(*thread)->test->head->self);
    }
    map_free(&tests);
    uint32_t paused = schedule_add_party(schedule, NEW_GROUP, pause->test);
    schedule_add_step(schedule, paused,
                      step_after(settler->races->locksets, pause->access, pause->name, false));
    schedule_run_to_end(schedule, threads);
    schedule_run_to_end(schedule, paused);
    /* One that has touched nothing in all the time that its test takes may never end. */
    if (!trial->question.verdict)
        schedule->slowest_party = party_recorded_time(pause->test);
    return experiment;
}

/* OWN is THREAD's touch of HISTORY's resource, or NULL. */
static void add_thread(struct settler *settler, struct trial_list *trials,
                       const struct thread *thread, const struct history *history,
                       const struct touch *own)
{
    void **is_tried = map_place(&trials->kinds, &(uint64_t){kind_of(thread)}, sizeof(uint64_t));
    for (size_t i = 0; !*is_tried && i < history->uses.count; i++) {
        const struct touch *pause = meeting_place(history->uses.items[i], !own || !writes(own));
        if (!pause || pause->test == thread->test ||
            !settler_wants_tests(settler, thread->test, pause->test))
            continue;
        struct trial fresh = {.strays = trials->strays, .pause = pause};
        if (own)
            fresh.question = question_on(settler, history, own, pause);
        fresh.question.is_clear_as_recorded = true;
        uint64_t time = party_recorded_time(thread->test);
        struct trial *trial = NULL;
        VEC_EACH (other, trials->all) {
            if (other->pause == pause && other->question.verdict == fresh.question.verdict &&
                other->threads.count < MOST_IN_CROWD &&
                other->nanoseconds + time < MOST_NANOSECONDS_IN_TURN)
                trial = other;
        }
        if (!trial) {
            VEC_PUSH(trials->all, fresh);
            trial = &VEC_LAST(trials->all);
        }
        VEC_PUSH(trial->threads, thread);
        trial->nanoseconds += time;
        *is_tried = trials;
    }
}

static void run_trials(struct settler *settler, struct trial_list *trials)
{
    for (bool again = true; again;) {
        experiment_list experiments = {0};
        VEC_EACH (trial, trials->all) {
            if (trial->threads.count)
                VEC_PUSH(experiments, experiment_of(settler, trial));
        }
        again = experiments.count && settler->stop == RUN_MADE;
        experiments_run(settler, &experiments);
    }
    VEC_EACH (trial, trials->all)
        VEC_FREE(trial->threads);
    VEC_FREE(trials->all);
    map_free(&trials->kinds);
}

static void find_strays(struct settler *settler, struct strays *strays)
{
    struct trial_list trials = {.strays = strays};
    VEC_EACH (history, settler->races->histories.all) {
        if (!settler_wants_history(settler, *history))
            continue;
        for (size_t i = (*history)->touches.count; i-- > 0;) {
            const struct touch *touch = (*history)->touches.items[i];
            const struct thread *thread = touch->access->thread;
            if (!is_unjoined(touch))
                continue;
            if (touch->doubt == DOUBT_WORKER)
                add_stray(strays, (struct stray){thread, *history, touch, {0}});
            add_thread(settler, &trials, thread, *history, touch);
        }
    }
    /* One that was cut off by the end of the process may have had its first touch to come. */
    VEC_EACH (thread, settler->image->threads) {
        if ((*thread)->end || !thread_may_outlive_test(*thread))
            continue;
        VEC_EACH (history, settler->races->histories.all) {
            if (settler_wants_history(settler, *history))
                add_thread(settler, &trials, *thread, *history, NULL);
        }
    }
    run_trials(settler, &trials);
}

/* ---- Bringing them together with the other tests ---- */

/* The touch that the running party made of VERDICT's resource while the other was paused. */
static const struct touch *find_meeting(const struct verdict *verdict, const struct rerun *rerun,
                                        const struct outcome *outcomes, bool thread_is_paused)
{
    const struct history *history = histories_find(&rerun->histories, verdict->resource);
    const struct pause *pause = &outcomes[thread_is_paused ? THREAD : OTHER_TEST].pause;
    for (size_t i = 0; history && i < history->touches.count; i++) {
        const struct touch *touch = history->touches.items[i];
        if (is_by(&outcomes[thread_is_paused ? OTHER_TEST : THREAD], touch->access) &&
            pause_holds(pause, touch->access) &&
            access_outlives_test(thread_is_paused ? pause->point : touch->access))
            return touch;
    }
    return NULL;
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    const struct stray *stray = experiment->context;
    struct verdict *verdict = experiment->question.verdict;
    struct witness witness = experiment->question.witness;
    const struct touch *met = find_meeting(verdict, rerun, outcomes, writes(stray->touch));
    if (!met) {
        /* A pool's worker reads only when it is asked to, which the orders of its clients try. */
        const struct thread *thread = outcomes[THREAD].party ? outcomes[THREAD].party->head : NULL;
        if (thread && thread->uses_environment && thread->end &&
            stray->touch->doubt == DOUBT_WORKER)
            verdict_leave_open(
                verdict, witness, DOUBT_WORKER,
                "the thread could not be held back until the other test had written");
        return;
    }
    verdict->orders_tried++;
    verdict_note_stray(verdict, stray->thread->test);
    /* No test has asked for this read, so it is the thread's own, like any other. */
    if (op_is_getenv(met->access->op) && met->doubt != DOUBT_CACHED &&
        witness.write->access->value != met->expected[false])
        verdict_note_meeting(verdict, witness, &experiment->schedule);
    else
        verdict->met_possibly = true;
    if (result_is_failure(outcomes[OTHER_TEST].result))
        suspicion_accuse(suspicion_new(settler, &experiment->schedule, rerun),
                         outcomes[OTHER_TEST].scheduled->test, verdict, witness,
                         prior_of(settler, rerun, verdict->resource));
}

static void add_meetings(struct settler *settler, struct stray *stray, experiment_list *experiments)
{
    const struct party *test = stray->thread->test;
    const char *name = stray->history->name;
    bool is_writer = writes(stray->touch);
    size_t before = experiments->count;
    VEC_EACH (use, stray->history->uses) {
        const struct touch *other = meeting_place(*use, !is_writer);
        if (!other || other->test == test || !settler_wants_tests(settler, other->test, NULL))
            continue;
        struct question question = question_on(settler, stray->history, stray->touch, other);
        /* Where a test is known to fail, one meeting is enough to show that no lock will do. */
        if (question.verdict->failures.count && experiments->count > before)
            continue;
        struct step step = is_writer
                               ? stray->after_write
                               : step_after(settler->races->locksets, other->access, name, false);
        VEC_PUSH(*experiments, (struct experiment){
                                   .schedule = order_of(stray->thread, other->test,
                                                        is_writer ? THREAD : OTHER_TEST, step),
                                   .resource = name,
                                   .description = DESCRIBE_ORDER(
                                       settler, "a thread of %s ran on while %s %s %s", test->name,
                                       other->test->name, is_writer ? "used" : "had changed", name),
                                   .question = question,
                                   .conclude = conclude,
                                   .context = stray});
    }
}

void settle_strays(struct settler *settler)
{
    struct strays strays = {0};
    experiment_list experiments = {0};
    find_strays(settler, &strays);
    VEC_EACH (stray, strays.all)
        add_meetings(settler, stray, &experiments);
    experiments_run_and_blame(settler, &experiments);
    VEC_FREE(strays.all);
    map_free(&strays.known);
}
