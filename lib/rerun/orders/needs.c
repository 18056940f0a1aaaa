#include "rerun/orders/needs.h"

#include "analysis/races/leak.h"
#include "rerun/blame/blame.h"
#include "rerun/blame/suspicion.h"

/* The needs of one test. */
struct claim {
    struct need *needs;
    size_t count;
    experiment_list *reversals;
};

static struct witness witness_of(const struct need *need)
{
    return (struct witness){need->given, need->heir->dependence, false};
}

void needs_accuse(struct settler *settler, const struct rerun *rerun, const struct need *needs,
                  size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        const struct party *giver = needs[first].given->test, *heir = needs[first].heir->test;
        struct schedule forced = {0};
        schedule_add_turn(&forced, heir);
        schedule_add_turn(&forced, giver);
        struct suspicion *suspicion = suspicion_new(settler, &forced, rerun);
        schedule_free(&forced);
        schedule_add_turn(&suspicion->harmless, giver);
        schedule_add_turn(&suspicion->harmless, heir);
        for (end = first; end < count && needs[end].given->test == giver; end++)
            suspicion_accuse(suspicion, heir->name,
                             settler_verdict(settler, RACE_LEAK, needs[end].heir->history),
                             witness_of(&needs[end]),
                             prior_of(settler, rerun, needs[end].heir->history->name));
    }
}

/* ---- A test that sets only what is unset leaves something of its own when it comes first ---- */

struct reversal {
    const struct touch *leftover; /* unrecorded */
    const struct history *history;
    bool is_set_up;
};

static const struct touch *read_of(const struct use *use)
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
    const struct use *giver = rerun_use(rerun, outcomes, verdict->resource);
    struct suspicion *suspicion = NULL;
    VEC_EACH (use, reversal->history->uses) {
        const char *test = (*use)->test->name;
        enum result result = read_of(*use) && test != outcomes->scheduled->test
                                 ? rerun_result(rerun, test)
                                 : RESULT_NOT_RUN;
        verdict->orders_tried += result != RESULT_NOT_RUN;
        if (result != RESULT_FAILED ||
            (reversal->is_set_up && has_likelier_cause(settler, rerun, *use)))
            continue;
        suspicion = suspicion ? suspicion : suspicion_new(settler, &experiment->schedule, rerun);
        suspicion_accuse(suspicion, test, verdict,
                         (struct witness){reversal->leftover, read_of(*use), false},
                         reversal->is_set_up && giver
                             ? prior_before(settler, rerun, verdict->resource, giver->test->began)
                             : prior_of(settler, rerun, verdict->resource));
    }
}

void needs_add_reversals(struct settler *settler, const struct use *giver,
                         const struct touch *recorded, const struct touch *seen,
                         experiment_list *experiments)
{
    const struct history *history = giver->history;
    struct reversal reversal = {touch_as_seen(recorded, seen), history, touch_is_set_up(seen)};
    size_t first = experiments->count;
    /* Those that only read come first, side by side; the others may undo the leftover. */
    for (int writers = 0; writers < 2; writers++) {
        VEC_EACH (use, history->uses) {
            if (*use == giver || !read_of(*use) ||
                settler_test_writes(settler, (*use)->test) != writers)
                continue;
            if (experiments->count == first ||
                VEC_LAST(*experiments).schedule.parties.count > most_rivals_in(settler->image)) {
                VEC_PUSH(
                    *experiments,
                    (struct experiment){
                        .resource = history->name,
                        .description = DESCRIBE_ORDER(settler, "%s ran first, and left %s changed",
                                                      giver->test->name, history->name),
                        .is_alone = true,
                        .conclude = conclude_reversal,
                        .context = arena_copy(&settler->arena, &reversal, 1, sizeof reversal)});
                schedule_add_turn(&VEC_LAST(*experiments).schedule, giver->test);
            }
            struct schedule *schedule = &VEC_LAST(*experiments).schedule;
            if (writers || schedule->parties.count == 1)
                schedule_add_turn(schedule, (*use)->test);
            else
                schedule_add_party(schedule, 1, (*use)->test);
        }
    }
}

/* ---- Running without the giver ---- */

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    const struct claim *claim = experiment->context;
    bool is_disturbed = outcomes->result == RESULT_POISONED;
    for (size_t i = 0; i < claim->count; i++)
        is_disturbed |=
            found_a_leftover(rerun_use(rerun, outcomes, claim->needs[i].heir->history->name));
    if (is_disturbed && !experiment->is_alone)
        return;
    for (size_t i = 0; i < claim->count; i++) {
        const struct use *use = rerun_use(rerun, outcomes, claim->needs[i].heir->history->name);
        if (use && use->leftover && !claim->needs[i].heir->leftover &&
            outcomes->result == RESULT_PASSED)
            needs_add_reversals(settler, claim->needs[i].heir, claim->needs[i].given, use->leftover,
                                claim->reversals);
        claim->needs[i].was_tried = true;
        settler_verdict(settler, RACE_LEAK, claim->needs[i].heir->history)->orders_tried++;
    }
    if (result_is_failure(outcomes->result))
        needs_accuse(settler, rerun, claim->needs, claim->count);
}

static int compare_needs(const void *left, const void *right)
{
    const struct need *a = left, *b = right;
    int order = COMPARE(a->heir->test->began, b->heir->test->began);
    return order ? order : COMPARE(a->given->test->began, b->given->test->began);
}

static void run_round(struct settler *settler, need_list *needs, bool is_retry)
{
    experiment_list experiments = {0}, reversals = {0};
    for (size_t first = 0, end = 0; first < needs->count; first = end) {
        const struct use *heir = needs->items[first].heir;
        while (end < needs->count && needs->items[end].heir->test == heir->test)
            end++;
        if (needs->items[first].was_tried)
            continue;
        struct claim claim = {needs->items + first, end - first, &reversals};
        struct experiment experiment = {
            .resource = heir->history->name,
            .description =
                DESCRIBE_ORDER(settler, "%s ran without what %s leaves in %s", heir->test->name,
                               needs->items[first].given->test->name, heir->history->name),
            .is_alone = is_retry,
            .is_tidy = true,
            .conclude = conclude,
            .context = arena_copy(&settler->arena, &claim, 1, sizeof claim)};
        schedule_add_turn(&experiment.schedule, heir->test);
        VEC_PUSH(experiments, experiment);
    }
    experiments_run_and_blame(settler, &experiments);
    experiments_run_and_blame(settler, &reversals);
}

void needs_try(struct settler *settler, need_list *needs)
{
    VEC_SORT(*needs, compare_needs);
    run_round(settler, needs, false);
    run_round(settler, needs, true);
    VEC_EACH (need, *needs) {
        if (!need->was_tried)
            settler_leave_untried(settler, settler_verdict(settler, RACE_LEAK, need->heir->history),
                                  witness_of(need), leak_doubt(need->given, need->heir));
    }
    VEC_FREE(*needs);
}
