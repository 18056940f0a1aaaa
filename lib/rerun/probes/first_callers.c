#include "rerun/probes/first_callers.h"

#include "rerun/experiment.h"

enum {
    SHRINKING = 4 /* of the crowds, each of which shows only one caller */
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
           (seen->flags & ACCESS_IN_LIBC) == (recorded->flags & ACCESS_IN_LIBC) &&
           (seen->flags & ACCESS_IN_LIBC || read_place(seen) == read_place(recorded));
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
    for (size_t i = 0; census->found.count == known && i < experiment->schedule.parties.count;
         i++) {
        if (outcomes[i].result == RESULT_PASSED ||
            (outcomes[i].result == RESULT_FAILED && settler->options->command_failed))
            set_add(&census->cleared, settler_test(settler, &outcomes[i]));
    }
}

static bool is_in_question(const struct settler *settler, const struct census *census,
                           const struct party *test)
{
    return !map_get_of(&census->cleared, test) && settler_wants_tests(settler, NULL, test);
}

static void run_crowds(struct settler *settler, struct census *census, size_t size)
{
    struct experiment like = {
        .resource = census->read->name, .is_alone = true, .conclude = conclude, .context = census};
    experiment_list experiments = {0};
    party_list crowd = {0};
    VEC_EACH (test, settler->image->tests) {
        if (is_in_question(settler, census, *test))
            VEC_PUSH(crowd, *test);
        if (crowd.count == size || test == &VEC_LAST(settler->image->tests))
            experiments_add_crowds(settler, &experiments, like, NULL, (struct step){0}, &crowd);
    }
    experiments_run(settler, &experiments);
}

touch_list first_callers_find(struct settler *settler, const struct touch *read,
                              const struct party **unknown)
{
    struct census census = {.read = read};
    set_add(&census.cleared, read->test);
    for (size_t size = MOST_IN_CROWD; size; size /= SHRINKING)
        run_crowds(settler, &census, size);
    *unknown = NULL;
    VEC_EACH (test, settler->image->tests)
        *unknown = is_in_question(settler, &census, *test) ? *test : *unknown;
    map_free(&census.cleared);
    return census.found;
}
