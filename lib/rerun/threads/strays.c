/* A thread that outlives its test is held back until another test has changed what it reads. */
#include "rerun/blame/blame.h"
#include "rerun/blame/suspicion.h"
#include "rerun/threads/threads.h"

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    const struct question *stray = &experiment->question;
    const struct outcome *writer = &outcomes[2];
    const struct history *history = histories_find(&rerun->histories, stray->verdict->resource);
    bool has_met = false;
    for (size_t i = 0; history && outcomes[1].party && i < history->touches.count; i++) {
        const struct access *access = history->touches.items[i]->access;
        has_met |= access->thread == outcomes[1].party->head && pause_holds(&writer->pause, access);
    }
    if (!has_met) {
        /* A pool's worker reads only when it is asked to, which the orders of its clients try. */
        const struct thread *thread = outcomes[1].party ? outcomes[1].party->head : NULL;
        if (thread && thread->uses_environment && thread->end)
            verdict_leave_open(
                stray->verdict, stray->witness, DOUBT_WORKER,
                "the thread could not be held back until the other test had written");
        return;
    }
    stray->verdict->orders_tried++;
    stray->verdict->met_possibly = true;
    if (result_is_failure(writer->result))
        suspicion_accuse(suspicion_new(settler, &experiment->schedule, rerun),
                         writer->scheduled->test, stray->verdict, stray->witness,
                         prior_of(settler, rerun, stray->verdict->resource));
}

static struct experiment experiment_of(struct settler *settler, struct question stray)
{
    const struct touch *write = stray.witness.write;
    const struct access *late = stray.witness.other->access;
    struct experiment experiment = {
        .resource = write->name,
        .description = DESCRIBE_ORDER(settler, "a thread of %s ran on while %s had changed %s",
                                      late->test->name, write->test->name, write->name),
        .question = stray,
        .conclude = conclude};
    struct schedule *schedule = &experiment.schedule;
    uint32_t test = schedule_add_party(schedule, NEW_GROUP, &late->test->head->self);
    uint32_t thread = schedule_add_party(schedule, NEW_GROUP, &late->thread->self);
    uint32_t writer = schedule_add_party(schedule, NEW_GROUP, write->test);
    schedule_run_to_end(schedule, test);
    schedule_add_step(schedule, writer,
                      step_after(settler->races->locksets, write->access, write->name, false));
    schedule_run_to_end(schedule, thread);
    schedule_run_to_end(schedule, writer);
    return experiment;
}

static void add_writers(struct settler *settler, const struct history *history,
                        const struct touch *late, experiment_list *experiments)
{
    enum race_kind kind = late->access->kind == ACCESS_KIND_CHILD ? RACE_INHERIT : RACE_VALUE;
    VEC_EACH (use, history->uses) {
        const struct touch *write = first_change_among(&(*use)->touches, history);
        if (!write || write->test == late->test || !settler_wants_tests(settler, write->test, NULL))
            continue;
        struct question stray = {
            settler_verdict(settler, kind, history), {write, late, false}, .doubt = DOUBT_WORKER};
        if (!stray.verdict->failures.count)
            VEC_PUSH(*experiments, experiment_of(settler, stray));
    }
}

void settle_strays(struct settler *settler)
{
    experiment_list experiments = {0};
    VEC_EACH (history, settler->races->histories.all) {
        struct map threads = {0};
        for (size_t i = 0;
             settler_wants_history(settler, *history) && i < (*history)->touches.count; i++) {
            const struct touch *touch = (*history)->touches.items[i];
            if (touch->doubt == DOUBT_WORKER && touch->test == touch->access->test &&
                !touch->is_unlikely && set_add(&threads, touch->access->thread))
                add_writers(settler, *history, touch, &experiments);
        }
        map_free(&threads);
    }
    experiments_run_and_blame(settler, &experiments);
}
