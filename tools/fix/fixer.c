#include "fix/fixer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "cargo_metadata.h"
#include "launch/process.h"
#include "usage.h"

enum {
    MOST_PATCHES = 8,
    /* So many failures with the patch and passes without it blame it wrongly less than once in a
     * thousand, at any rate of chance failure. */
    TRIALS = 5,
    MOST_PROOFS = 3
};

static const struct patch no_patch;

void fixer_say(const char *format, ...)
{
    char message[4 * sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    complain("envrace fix", "%s", message);
}

static const char *manifest_in(char *const *command)
{
    for (char *const *word = command; *word && strcmp(*word, "--") != 0; word++) {
        if (starts_with(*word, "--manifest-path="))
            return strchr(*word, '=') + 1;
        if (strcmp(*word, "--manifest-path") == 0)
            return word[1];
    }
    return NULL;
}

static json_t *metadata_for(const char *manifest, struct error *error)
{
    if (!manifest)
        return cargo_metadata(error);
    char *folder = must_format("%.*s.", (int)(path_base(manifest) - manifest), manifest);
    int here = open(".", O_RDONLY | O_CLOEXEC);
    json_t *metadata = NULL;
    if (here >= 0 && chdir(folder) == 0)
        metadata = cargo_metadata(error);
    else
        error_set(error, "%s: %s", manifest, strerror(errno));
    if (here >= 0 && fchdir(here) != 0)
        fixer_say("cannot return to the starting folder: %s", strerror(errno));
    if (here >= 0)
        close(here);
    free(folder);
    return metadata;
}

/* Without a workspace no race has a crate, and each is left with its advice. */
static void read_workspace(struct fixer *fixer)
{
    struct error error;
    json_t *metadata = metadata_for(manifest_in(fixer->request.command), &error);
    if (metadata)
        workspace_read(&fixer->workspace, metadata);
    else
        fixer_say("only the tests of a cargo workspace can be patched, and %s", error.message);
    json_decref(metadata);
}

static bool replan(struct fixer *fixer, const struct round *round, struct error *error)
{
    if (round && !needs_add(&fixer->needs, &fixer->workspace, round->report, &round->races, error))
        return false;
    patch_free(&fixer->patch);
    fixer->patch = patch_make(&fixer->workspace, &fixer->needs);
    return true;
}

static void note_failures(struct map *tests, const struct suite_run *run)
{
    VEC_EACH (test, run->failures)
        *map_place(tests, *test, strlen(*test)) = tests;
}

bool fixer_plan(struct fixer *fixer, struct error *error)
{
    if (!round_run(&fixer->request, NULL, &fixer->first, error))
        return false;
    if (!fixer->first.races.count)
        return true;
    note_failures(&fixer->failing_alone, &fixer->first.run);
    note_failures(&fixer->needs.failing_tests, &fixer->first.run);
    read_workspace(fixer);
    return replan(fixer, &fixer->first, error);
}

typedef VEC(const char *) test_list;

/* Run the command up to TRIALS times, and keep the TESTS that always FAIL, or always pass. */
static bool keep_steady(struct fixer *fixer, test_list *tests, bool fail, bool *hung,
                        struct error *error)
{
    struct suite_request request = {
        .arguments = fixer->request.command, .hidden = "", .earlier = &fixer->first.run};
    bool ran = true, reached = fail;
    for (int i = 0; i < TRIALS && ran && tests->count && !*hung && !process_interrupted(); i++) {
        struct suite_run run;
        ran = suite_run(&request, &run, error);
        size_t kept = 0;
        VEC_EACH (test, *tests) {
            if (suite_run_failed(&run, *test) == fail)
                tests->items[kept++] = *test;
        }
        tests->count = kept;
        *hung = run.hung && fail;
        if (!fail)
            note_failures(&fixer->failing_alone, &run);
        /* cargo stops at the first binary that fails, and a test that never ran has not passed. */
        reached |= !run.failures.count || run.binaries >= fixer->latest.run.binaries;
        suite_run_free(&run);
    }
    tests->count = reached ? tests->count : 0;
    return ran;
}

/* Set HARM to what the patch did to the latest round, if it is to blame for a failure in it. */
static bool find_harm(struct fixer *fixer, const char **harm, struct error *error)
{
    struct suite_run *run = &fixer->latest.run;
    bool hung = run->hung, ran = true;
    test_list tests = {0};
    if (!hung && !run->binaries && fixer->first.run.binaries) {
        *harm = "the patched tests do not build";
        return true;
    }
    VEC_EACH (test, run->failures) {
        if (!hung && !map_get(&fixer->failing_alone, *test, strlen(*test)))
            VEC_PUSH(tests, *test);
    }
    if (tests.count) {
        fixer_say("running the tests again, to see whether the patch is to blame");
        ran = keep_steady(fixer, &tests, true, &hung, error);
    }
    if (ran && tests.count && !hung)
        ran = checkout_show(&fixer->checkout, &no_patch, error) &&
              keep_steady(fixer, &tests, false, &hung, error) &&
              (tests.count || checkout_show(&fixer->checkout, &fixer->patch, error));
    if (hung)
        *harm = "the patched tests stopped making progress, as in a deadlock";
    else if (tests.count)
        *harm = arena_format(&run->arena, "%s fails with the patch and passes without it",
                             *tests.items[0] ? tests.items[0] : "the command");
    VEC_FREE(tests);
    return ran;
}

/* A chance failure may keep later binaries from running, so such a round is tried again. */
static bool prove(struct fixer *fixer, const char **harm, struct error *error)
{
    bool ran = checkout_show(&fixer->checkout, &fixer->patch, error), passed = false;
    for (int i = 0; i < MOST_PROOFS && ran && !passed && !*harm && !process_interrupted(); i++) {
        fixer_say("%s", i ? "a test failed, but not through the patch; checking once more"
                          : "checking the patched tests");
        round_free(&fixer->latest);
        ran = round_run(&fixer->request, &fixer->first, &fixer->latest, error) &&
              (process_interrupted() || find_harm(fixer, harm, error));
        passed = !fixer->latest.run.failures.count;
    }
    return ran;
}

/* Choose a more cautious patch. False if there is none. Putting back cannot cause a deadlock. */
static bool retreat(struct fixer *fixer)
{
    return needs_drop_conventions(&fixer->needs) ||
           (!fixer->latest.run.hung && needs_drop_restoring(&fixer->needs));
}

bool fixer_apply(struct fixer *fixer, struct error *error)
{
    for (int count = 1; fixer->patch.files.count; count++) {
        const char *harm = NULL;
        if (!prove(fixer, &harm, error))
            return false;
        if (process_interrupted())
            return true;
        if (harm)
            fixer_say("%s", harm);
        fixer->is_vetoed = harm;
        if (harm && (count == MOST_PATCHES || !retreat(fixer)))
            break;
        if (count == MOST_PATCHES)
            return true;
        if (!replan(fixer, harm ? NULL : &fixer->latest, error))
            return false;
        if (!harm && patch_equals(&fixer->patch, &fixer->checkout.written))
            return true;
    }
    return fixer_take_back(fixer, error);
}

bool fixer_take_back(struct fixer *fixer, struct error *error)
{
    bool had_edits = fixer->checkout.was_changed;
    fixer->checkout.was_changed = false;
    patch_free(&fixer->patch);
    round_free(&fixer->latest);
    bool restored = checkout_show(&fixer->checkout, &no_patch, error);
    if (restored && had_edits)
        fixer_say("every file is as it was");
    return restored;
}

void fixer_free(struct fixer *fixer)
{
    round_free(&fixer->first);
    round_free(&fixer->latest);
    patch_free(&fixer->patch);
    patch_free(&fixer->checkout.written);
    needs_free(&fixer->needs);
    workspace_free(&fixer->workspace);
    map_free(&fixer->failing_alone);
    VEC_FREE(fixer->request.options);
}
