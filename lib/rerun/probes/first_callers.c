#include "rerun/probes/first_callers.h"

#include "analysis/races/finders.h"
#include "rerun/experiment.h"
#include "rerun/harness.h"

enum {
    MOST_CALLERS = 24
};

struct census {
    const struct touch *read;
    struct map cleared; /* the tests that make no such call, and those that were found */
    touch_list found;
};

static bool is_same_read(const struct access *recorded, const struct access *seen)
{
    return seen->test && seen->kind == ACCESS_KIND_READ &&
           strcmp(seen->name, recorded->name) == 0 &&
           (seen->flags & ACCESS_IN_LIBC) == (recorded->flags & ACCESS_IN_LIBC);
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    struct census *census = experiment->context;
    size_t known = census->found.count;
    for (size_t i = 0; rerun->image && i < rerun->image->accesses.count; i++) {
        const struct access *access = rerun->image->accesses.items[i];
        struct touch seen = touch_of_access(access);
        struct touch *touch =
            is_same_read(census->read->access, access) ? touch_as_seen(census->read, &seen) : NULL;
        if (touch && set_add(&census->cleared, touch->test))
            VEC_PUSH(census->found, touch);
    }
    for (size_t i = 0; census->found.count == known && i < experiment->schedule.parties.count; i++)
        set_add(&census->cleared, settler_test(settler, &outcomes[i]));
}

static void find_callers(struct settler *settler, struct census *census)
{
    party_list tests = {0};
    VEC_EACH (test, settler->image->tests) {
        if (!map_get_of(&census->cleared, *test) && settler_wants_tests(settler, NULL, *test))
            VEC_PUSH(tests, *test);
    }
    struct experiment like = {
        .resource = census->read->name, .is_alone = true, .conclude = conclude, .context = census};
    experiment_list experiments = {0};
    experiments_add_crowds(settler, &experiments, like, NULL, (struct step){0}, &tests);
    experiments_run(settler, &experiments);
}

void first_callers_try(struct settler *settler, const struct race *race, struct verdict *verdict,
                       bool (*settle)(void *context, const struct touch *read), void *context)
{
    const struct pair *pair = &race->pairs.items[0];
    struct witness witness = {pair_write(pair), pair_other(pair), false};
    if (pair->by_thread || !rerun_harness_of(settler->image) ||
        !memory_is_first_call(settler->races, witness.other->access))
        return;
    struct census census = {.read = witness.other};
    *map_place_of(&census.cleared, census.read->test) = &census;
    size_t next = 0;
    bool goes_on = true;
    do {
        find_callers(settler, &census);
        goes_on = next < census.found.count;
        while (goes_on && next < census.found.count)
            goes_on = settle(context, census.found.items[next++]);
    } while (goes_on && next < MOST_CALLERS);
    if (settler->stop != RUN_MADE)
        settler_leave_untried(settler, verdict, witness, DOUBT_FIRST_CALLER);
    else if (goes_on)
        verdict_leave_open(verdict, witness, DOUBT_FIRST_CALLER,
                           "it has too many callers to try them all");
    else
        verdict_note_guard(verdict, "the lock that its only callers hold");
    map_free(&census.cleared);
    VEC_FREE(census.found);
}
