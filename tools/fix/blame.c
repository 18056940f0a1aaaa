#include "fix/blame.h"

#include <string.h>

#include "common/usage.h"
#include "launch/process.h"
#include "output/standing.h"

enum {
    /* So many failures with the patch and passes without it blame it wrongly less than once in a
     * thousand, at any rate of chance failure. */
    TRIALS = 5,
    /* The races themselves may fail a test without the patch, so one that does is not yet flaky by
     * itself. It gets so many more runs to pass with the patch. */
    FURTHER_TRIALS = 15
};

struct tally {
    const char *test;
    int passes;
};

typedef VEC(struct tally) tally_list;

static const struct patch no_patch;

static bool is_racing(const struct round *round, const char *test)
{
    VEC_EACH (race, round->races) {
        if (!*test || texts_have(&(*race)->parties, test))
            return true;
    }
    return false;
}

bool blame_failed_by_itself(const struct round *first, const char *test)
{
    return suite_run_failed(&first->run, test) && !is_racing(first, test);
}

static void note_broken(const struct blame_case *on, const char *test)
{
    *map_place(on->broken_tests, test, strlen(test)) = on->broken_tests;
}

static tally_list failures_to_explain(const struct blame_case *on)
{
    tally_list tallies = {0};
    VEC_EACH (test, on->latest->run.failures) {
        if (!map_get(on->broken_tests, *test, strlen(*test)) &&
            !blame_failed_by_itself(on->first, *test))
            VEC_PUSH(tallies, (struct tally){.test = *test});
    }
    return tallies;
}

static bool run_unseen(const struct blame_case *on, bool reverses_terminal, struct suite_run *run,
                       struct error *error)
{
    struct suite_request request = {.arguments = on->enclosure->command,
                                    .reverses_terminal = reverses_terminal,
                                    .earlier = &on->first->run,
                                    .enclosure = on->enclosure};
    return suite_run(&request, run, error);
}

static bool count_passes(const struct blame_case *on, tally_list *tallies, bool *hung,
                         struct error *error)
{
    struct suite_run run;
    bool ran = run_unseen(on, false, &run, error);
    /* cargo stops at the first binary that fails, and a test that never ran has not passed. */
    bool reached = !run.hung && (!run.failures.count || run.binaries >= on->latest->run.binaries);
    VEC_EACH (tally, *tallies)
        tally->passes += reached && !suite_run_failed(&run, tally->test);
    *hung = run.hung;
    suite_run_free(&run);
    return ran;
}

/* Keep the tests that fail in each of COUNT runs with the patch. */
static bool try_with_patch(const struct blame_case *on, tally_list *tallies, int count,
                           struct harm *harm, struct error *error)
{
    bool ran = checkout_show(on->checkout, on->patch, error);
    VEC_EACH (tally, *tallies)
        tally->passes = 0;
    while (count-- && ran && tallies->count && !harm->is_deadlock && !process_interrupted()) {
        ran = count_passes(on, tallies, &harm->is_deadlock, error);
        size_t kept = 0;
        VEC_EACH (tally, *tallies) {
            if (!tally->passes)
                tallies->items[kept++] = *tally;
        }
        tallies->count = kept;
    }
    return ran;
}

/* Keep the tests that pass at least once without the patch. */
static bool try_without_patch(const struct blame_case *on, tally_list *tallies, struct harm *harm,
                              struct error *error)
{
    bool ran = checkout_show(on->checkout, &no_patch, error), hung;
    for (int i = 0; i < TRIALS && ran && !process_interrupted(); i++)
        ran = count_passes(on, tallies, &hung, error);
    size_t kept = 0;
    VEC_EACH (tally, *tallies) {
        if (tally->passes == TRIALS)
            harm->test = tally->test;
        if (tally->passes)
            tallies->items[kept++] = *tally;
        else
            note_broken(on, tally->test);
    }
    tallies->count = kept;
    return ran;
}

static bool find_broken_test(const struct blame_case *on, tally_list *tallies, struct harm *harm,
                             struct error *error)
{
    complain("envrace fix", "running the tests again, to see whether the patch is to blame");
    if (!try_with_patch(on, tallies, TRIALS, harm, error))
        return false;
    if (!tallies->count || harm->is_deadlock || process_interrupted())
        return true;
    if (!try_without_patch(on, tallies, harm, error))
        return false;
    const char *how_often = harm->test ? "" : " at times";
    if (!harm->test && !try_with_patch(on, tallies, FURTHER_TRIALS, harm, error))
        return false;
    if (!harm->test && tallies->count)
        harm->test = tallies->items[0].test;
    if (harm->test)
        harm->sentence =
            arena_format(&on->latest->run.arena, "%s fails with the patch and passes without it%s",
                         *harm->test ? harm->test : "the command", how_often);
    return true;
}

bool blame_find_damage(const struct blame_case *on, const struct round *round, struct harm *harm,
                       struct error *error)
{
    if (!round->run.sandboxes.damage.count)
        return true;
    /* Some tests always harm another file, as one does that removes the oldest log. */
    struct suite_run unpatched = {0};
    bool ran = checkout_show(on->checkout, &no_patch, error) &&
               run_unseen(on, round->is_reversed, &unpatched, error) &&
               checkout_show(on->checkout, on->patch, error);
    struct map usual = {0};
    VEC(struct damaged_file) files = {0};
    VEC_EACH (damage, unpatched.sandboxes.damage)
        *map_place(&usual, damage->file.path, strlen(damage->file.path)) = &usual;
    VEC_EACH (damage, round->run.sandboxes.damage) {
        if (!map_get(&usual, damage->file.path, strlen(damage->file.path)))
            VEC_PUSH(files, damage->file);
    }
    struct arena *arena = &on->latest->run.arena;
    const char *deeds = damage_words(arena, (struct damaged_files){files.items, files.count});
    if (deeds)
        harm->sentence = arena_format(arena, "with the patch, the tests would %s", deeds);
    VEC_FREE(files);
    map_free(&usual);
    suite_run_free(&unpatched);
    return ran;
}

bool blame_find_harm(const struct blame_case *on, struct harm *harm, struct error *error)
{
    const struct suite_run *run = &on->latest->run;
    *harm = (struct harm){.is_deadlock = run->hung};
    if (!run->hung && !run->binaries && on->first->run.binaries) {
        harm->sentence = "the patched tests do not build";
        return true;
    }
    tally_list tallies = failures_to_explain(on);
    bool ran = run->hung || !tallies.count || find_broken_test(on, &tallies, harm, error);
    if (harm->is_deadlock)
        harm->sentence = "the patched tests stopped making progress, as in a deadlock";
    VEC_FREE(tallies);
    return ran;
}
