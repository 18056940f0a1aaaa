#include "rerun/probes/set_up_values.h"

#include "rerun/blame/suspicion.h"

struct reversal {
    const struct touch *recorded; /* the set-up */
    const struct history *history;
};

const struct touch *set_up_values_read(const struct use *use)
{
    return use->dependence && !use->dependence->is_unlikely ? use->dependence : NULL;
}

/* Whether an earlier test in the same process left the resource changed. */
static bool found_a_leftover(const struct use *use)
{
    for (size_t i = 0; use && i < use->history->uses.count; i++) {
        const struct touch *leftover = use->history->uses.items[i]->leftover;
        if (leftover && leftover->access->seq < use->touches.items[0]->access->seq)
            return true;
    }
    return false;
}

/* No control can take a set-up from a test that asks for it, so that is not accused of a failure
 * which another leftover may explain. The orders of that leftover try it. */
static bool has_likelier_cause(struct settler *settler, const struct rerun *rerun,
                               const struct use *victim)
{
    struct precedent without = {reader_of_test(victim->test->name), victim->history->name,
                                SOURCE_INHERITED, false};
    struct outcome outcome = {.party = rerun->image ? image_test(rerun->image, victim->test->name)
                                                    : NULL};
    bool has_found_one = false;
    VEC_EACH (use, *settler_uses(settler, victim->test))
        has_found_one |= found_a_leftover(rerun_use(rerun, &outcome, (*use)->history->name));
    return has_found_one && !precedent_is_whole(&settler->precedents, without);
}

static void conclude_reversal(struct settler *settler, const struct experiment *experiment,
                              const struct rerun *rerun, const struct outcome *outcomes)
{
    const struct reversal *reversal = experiment->context;
    struct verdict *verdict = settler_verdict(settler, RACE_LEAK, reversal->history);
    const struct use *maker = rerun_use(rerun, outcomes, verdict->resource);
    const struct touch *leftover =
        maker && maker->set_up ? touch_as_seen(reversal->recorded, maker->set_up) : NULL;
    struct suspicion *suspicion = NULL;
    VEC_EACH (use, reversal->history->uses) {
        const char *test = (*use)->test->name;
        enum result result = set_up_values_read(*use) && test != outcomes->scheduled->test
                                 ? rerun_result(rerun, test)
                                 : RESULT_NOT_RUN;
        verdict->orders_tried += result != RESULT_NOT_RUN;
        if (!result_is_failure(result) || has_likelier_cause(settler, rerun, *use))
            continue;
        suspicion = suspicion ? suspicion : suspicion_new(settler, &experiment->schedule, rerun);
        suspicion_accuse(suspicion, test, verdict,
                         (struct witness){leftover ? leftover : reversal->recorded,
                                          set_up_values_read(*use), false},
                         maker ? prior_before(settler, rerun, verdict->resource, maker->test->began)
                               : prior_of(settler, rerun, verdict->resource));
    }
}

void set_up_values_add(struct settler *settler, const struct party *maker,
                       const struct touch *recorded, experiment_list *experiments)
{
    const struct history *history = histories_find(&settler->races->histories, recorded->name);
    struct reversal reversal = {recorded, history};
    size_t first = experiments->count;
    /* Those that only read come first, side by side; the others may undo the leftover. */
    for (int writers = 0; writers < 2; writers++) {
        VEC_EACH (use, history->uses) {
            if ((*use)->test == maker || !set_up_values_read(*use) ||
                settler_test_writes(settler, (*use)->test) != writers)
                continue;
            if (experiments->count == first ||
                VEC_LAST(*experiments).schedule.parties.count > most_in_crowd(settler->image)) {
                VEC_PUSH(
                    *experiments,
                    (struct experiment){
                        .resource = history->name,
                        .description = DESCRIBE_ORDER(settler, "%s ran first, and left %s changed",
                                                      maker->name, history->name),
                        .is_alone = true,
                        .conclude = conclude_reversal,
                        .context = arena_copy(&settler->arena, &reversal, 1, sizeof reversal)});
                schedule_add_turn(&VEC_LAST(*experiments).schedule, maker);
            }
            struct schedule *schedule = &VEC_LAST(*experiments).schedule;
            if (writers || schedule->parties.count == 1)
                schedule_add_turn(schedule, (*use)->test);
            else
                schedule_add_party(schedule, 1, (*use)->test);
        }
    }
}
