/*
 * A relative path in a system call that is made without libc, as by rustix, leaves no trace. So one
 * test is paused in another folder, while those that showed no use of it run.
 */
#include "rerun/blame/blame.h"
#include "rerun/probes/probes.h"

static struct schedule order_of(const struct touch *write, struct step step,
                                const struct party *reader)
{
    struct schedule schedule = pair_schedule(write->test, step, reader);
    schedule.flags = PLAN_PATIENT;
    schedule_run_to_end(&schedule, 0);
    return schedule;
}

/* No control can hide a value from a read that it does not see, so the writer stops short. */
static void accuse(struct settler *settler, const struct experiment *experiment,
                   const struct rerun *rerun, const struct party *test)
{
    const struct touch *write = experiment->question.witness.write;
    struct schedule forced = order_of(write, experiment->schedule.steps.items[0], test);
    struct suspicion *suspicion = suspicion_new(settler, &forced, rerun);
    schedule_free(&forced);
    suspicion->harmless = order_of(write, step_before(write->access, false), test);
    suspicion->is_unhidable = true;
    struct sighting read = {test, FOLDER_RESOURCE, OP_PATH, .value = VALUE_UNKNOWN};
    suspicion_accuse(suspicion, test->name, experiment->question.verdict,
                     (struct witness){write, touch_unrecorded(write, &read), false},
                     prior_of(settler, rerun, FOLDER_RESOURCE));
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    for (size_t i = 1; outcomes->pause.point && i < experiment->schedule.parties.count; i++) {
        if (result_is_failure(outcomes[i].result))
            accuse(settler, experiment, rerun, settler_test(settler, &outcomes[i]));
    }
}

void probe_unseen_paths(struct settler *settler)
{
    const struct history *history = histories_find(&settler->races->histories, FOLDER_RESOURCE);
    if (!history || !settler->races->tests_overlap || !settler_wants_history(settler, history))
        return;
    const struct touch *write = first_change_among(&history->touches, history);
    party_list others = {0};
    VEC_EACH (test, settler->image->tests) {
        if (write && !settler_use(settler, *test, FOLDER_RESOURCE) &&
            !settler_test_writes(settler, *test) && settler_wants_tests(settler, *test, NULL))
            VEC_PUSH(others, *test);
    }
    if (!others.count)
        return;
    struct experiment like = {.schedule.flags = PLAN_PATIENT,
                              .resource = FOLDER_RESOURCE,
                              .question = {settler_verdict(settler, RACE_VALUE, history),
                                           {write, write, false},
                                           DOUBT_POSSIBLE_READ,
                                           .is_clear_as_recorded = true},
                              .conclude = conclude};
    experiment_list experiments = {0};
    experiments_add_crowds(settler, &experiments, like, write->test,
                           step_after(NULL, write->access, FOLDER_RESOURCE, false), &others);
    experiments_run_and_blame(settler, &experiments);
}
