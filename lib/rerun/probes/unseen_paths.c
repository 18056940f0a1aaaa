/*
 * A relative path in a system call that is made without libc, as by rustix, leaves no trace. So one
 * test is paused in another folder, while those that showed no use of it run.
 */
#include "rerun/blame/blame.h"
#include "rerun/probes/probes.h"

struct probe {
    const struct history *history;
    const struct touch *write;
    size_t tests_left;
};

static struct schedule order_of(const struct probe *probe, bool is_before)
{
    struct schedule schedule = {.flags = PLAN_PATIENT};
    const struct access *write = probe->write->access;
    schedule_add_step(&schedule, schedule_add_party(&schedule, NEW_GROUP, write->test),
                      is_before ? step_before(write, false)
                                : step_after(NULL, write, FOLDER_RESOURCE, false));
    schedule_run_to_end(&schedule, schedule.group_count++);
    schedule_run_to_end(&schedule, 0);
    return schedule;
}

/* No control can hide a value from a read that it does not see, so the writer stops short. */
static void accuse(struct settler *settler, const struct probe *probe, const struct rerun *rerun,
                   const struct party *test)
{
    struct schedule forced = order_of(probe, false);
    schedule_add_party(&forced, 1, test);
    struct suspicion *suspicion = suspicion_new(settler, &forced, rerun);
    schedule_free(&forced);
    suspicion->harmless = order_of(probe, true);
    schedule_add_party(&suspicion->harmless, 1, test);
    suspicion->is_unhidable = true;
    struct touch *read = touch_unrecorded(probe->write, &(struct sighting){.test = test,
                                                                           .name = FOLDER_RESOURCE,
                                                                           .op = OP_PATH,
                                                                           .value = VALUE_UNKNOWN});
    suspicion_accuse(suspicion, test->name, settler_verdict(settler, RACE_VALUE, probe->history),
                     (struct witness){probe->write, read, false},
                     prior_of(settler, rerun, FOLDER_RESOURCE));
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    struct probe *probe = experiment->context;
    for (size_t i = 1; i < experiment->schedule.parties.count; i++, probe->tests_left--) {
        if (result_is_failure(outcomes[i].result) && outcomes->pause.point)
            accuse(settler, probe, rerun, image_test(settler->image, outcomes[i].scheduled->test));
    }
}

void probe_unseen_paths(struct settler *settler)
{
    struct probe probe = {.history = histories_find(&settler->races->histories, FOLDER_RESOURCE)};
    if (!probe.history || !settler->races->tests_overlap ||
        !settler_wants_history(settler, probe.history))
        return;
    VEC_EACH (each, probe.history->touches) {
        const struct touch *touch = *each;
        if (!probe.write && touch->test && touch_changes(touch) &&
            touch->access->value != probe.history->resting)
            probe.write = touch;
    }
    experiment_list experiments = {0};
    for (size_t i = 0; probe.write && i < settler->image->tests.count; i++) {
        const struct party *test = settler->image->tests.items[i];
        if (settler_use(settler, test, FOLDER_RESOURCE) || settler_test_writes(settler, test) ||
            !settler_wants_tests(settler, test, NULL))
            continue;
        if (probe.tests_left++ % MOST_RIVALS == 0)
            VEC_PUSH(experiments, (struct experiment){.schedule = order_of(&probe, false),
                                                      .resource = FOLDER_RESOURCE,
                                                      .conclude = conclude,
                                                      .context = &probe});
        schedule_add_party(&VEC_LAST(experiments).schedule, 1, test);
    }
    experiments_run_and_blame(settler, &experiments);
    if (probe.tests_left && settler->stop == RUN_OUT_OF_TIME)
        settler_leave_untried(settler, settler_verdict(settler, RACE_VALUE, probe.history),
                              (struct witness){probe.write, probe.write, false},
                              DOUBT_POSSIBLE_READ);
}
