#include "rerun/orders/needs.h"

#include "analysis/races/leak.h"
#include "rerun/blame.h"

/* The needs of one test. */
struct claim {
    struct need *needs;
    size_t count;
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
                             witness_of(&needs[end]), 0);
    }
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    const struct claim *claim = experiment->context;
    if (outcomes->result == RESULT_POISONED && !experiment->is_alone)
        return;
    for (size_t i = 0; i < claim->count; i++) {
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
    experiment_list experiments = {0};
    for (size_t first = 0, end = 0; first < needs->count; first = end) {
        const struct use *heir = needs->items[first].heir;
        while (end < needs->count && needs->items[end].heir->test == heir->test)
            end++;
        if (needs->items[first].was_tried)
            continue;
        struct claim claim = {needs->items + first, end - first};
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
