#include "fix/fixer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "common/usage.h"
#include "fix/blame.h"
#include "fix/cargo_command.h"
#include "fix/formatting.h"
#include "launch/cargo_metadata.h"
#include "launch/process.h"
#include "patch/lasting.h"

enum {
    MOST_PATCHES = 8,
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

static bool read_workspace(struct fixer *fixer, struct error *error)
{
    json_t *metadata = metadata_for(cargo_command_manifest(fixer->request.command), error);
    if (!metadata)
        return false;
    workspace_read(&fixer->workspace, metadata);
    json_decref(metadata);
    return true;
}

/* A run that cannot be made shows nothing, which keeps the leftovers that it was to clear. */
static struct suite_record record_reversed(struct fixer *fixer, struct round *round)
{
    struct error error;
    fixer_say("running the tests %s a terminal too",
              fixer->first.run.at_terminal ? "without" : "at");
    if (!round_run_reversed(&fixer->request, &fixer->first, round, &error))
        fixer_say("%s", error.message);
    return round_record(round);
}

/* The files must still be as they were for ROUND. */
static void judge_leftovers(struct fixer *fixer, const struct round *round)
{
    bool is_lasting_due = lasting_is_due(&fixer->needs);
    bool is_to_be_timed = fixer->applies && round == &fixer->first && fixer->needs.all.count;
    if (!is_lasting_due && !is_to_be_timed && !leftovers_are_due(&fixer->leftovers, &fixer->needs))
        return;
    struct round reversed;
    struct suite_records records = {{round_record(round), record_reversed(fixer, &reversed)}};
    leftovers_judge(&fixer->leftovers, &fixer->needs, &records, fixer->applies);
    if (is_to_be_timed)
        fixer->unpatched = reversed.run.time;
    if (is_lasting_due)
        lasting_examine(&fixer->needs, &records);
    round_free(&reversed);
}

/* Find out whether a leftover that the patch undoes has to stay. */
static bool try_leftovers(struct fixer *fixer, const struct blame_case *on, struct harm *harm,
                          struct error *error)
{
    /* A patch that hangs or does not build says nothing about the readers. */
    if (!leftovers_are_on_trial(&fixer->leftovers) || fixer->latest.run.hung ||
        (!fixer->latest.run.binaries && fixer->first.run.binaries))
        return true;
    struct round reversed = {0};
    struct suite_record record = round_record(&fixer->latest);
    const char *reason = leftovers_try(&fixer->leftovers, &record);
    if (!reason) {
        record = record_reversed(fixer, &reversed);
        reason = leftovers_try(&fixer->leftovers, &record);
    }
    *harm = (struct harm){.sentence = reason, .is_remedied = reason};
    bool ran = reason || blame_find_damage(on, &reversed, harm, error);
    round_free(&reversed);
    return ran;
}

/* The program of REPORT that is built from NEED's crate: its own if that ran, or NULL if none did.
 */
static const char *program_now(struct fixer *fixer, const struct report *report,
                               const struct need *need)
{
    const char *found = NULL;
    VEC_EACH (program, report->programs) {
        struct crate *crate;
        struct error ignored;
        if (strcmp(program->path, need->program) == 0)
            return need->program;
        workspace_find_crate(&fixer->workspace, program->path, &crate, &ignored);
        found = crate == need->crate ? program->path : found;
    }
    return arena_text(&fixer->needs.arena, found);
}

/* cargo hashes a test binary's dependencies into its name, so adding one renames it. */
static void follow_programs(struct fixer *fixer, const struct report *report)
{
    VEC_EACH (need, fixer->needs.all) {
        const char *program = program_now(fixer, report, *need);
        if (!program || program == (*need)->program)
            continue;
        leftovers_rename(&fixer->leftovers, (*need)->program, program);
        solos_rename(&fixer->solos, (*need)->program, program);
        (*need)->program = program;
    }
}

static bool find_harm(struct fixer *fixer, struct harm *harm, struct error *error)
{
    struct blame_case on = {
        &fixer->request.enclosure, &fixer->checkout, &fixer->patch, &fixer->first, &fixer->latest,
        &fixer->broken_tests};
    *harm = (struct harm){0};
    if (fixer->latest.report)
        follow_programs(fixer, fixer->latest.report);
    return try_leftovers(fixer, &on, harm, error) &&
           (harm->sentence || blame_find_damage(&on, &fixer->latest, harm, error)) &&
           (harm->sentence || process_interrupted() || blame_find_harm(&on, harm, error));
}

static bool replan(struct fixer *fixer, const struct round *round, struct error *error)
{
    if (round && !needs_add(&fixer->needs, &fixer->workspace, round->report, &round->races, error))
        return false;
    if (round)
        judge_leftovers(fixer, round);
    leftovers_protect(&fixer->leftovers, &fixer->needs);
    if (round &&
        !solos_rule_out(&fixer->solos, &fixer->needs, &fixer->request.enclosure, round, error))
        return false;
    patch_free(&fixer->patch);
    fixer->patch = patch_make(&fixer->workspace, &fixer->needs);
    if (fixer->needs.style == PATCH_WITH_TEMP_ENV)
        formatting_keep(&fixer->patch, &fixer->workspace, fixer->request.scratch);
    fixer->dependencies.command = fixer->request.command;
    fixer->dependencies.scratch = fixer->request.scratch;
    return dependencies_add(&fixer->dependencies, &fixer->workspace, &fixer->patch, error);
}

bool fixer_plan(struct fixer *fixer, struct error *error)
{
    struct error why_none;
    bool has_workspace = read_workspace(fixer, &why_none);
    if (has_workspace && fixer->applies &&
        !checkout_open(&fixer->checkout, fixer->workspace.root, error))
        return false;
    if (!round_run(&fixer->request, NULL, &fixer->first, error))
        return false;
    if (!fixer->first.races.count)
        return true;
    VEC_EACH (test, fixer->first.run.failures)
        *map_place(&fixer->needs.failing_tests, *test, strlen(*test)) = fixer;
    /* No race has a crate then, and each is left with its advice. */
    if (!has_workspace)
        fixer_say("only the tests of a cargo workspace can be patched, and %s", why_none.message);
    return replan(fixer, &fixer->first, error);
}

static bool may_pass_next_time(const struct fixer *fixer)
{
    VEC_EACH (test, fixer->latest.run.failures) {
        if (map_get(&fixer->broken_tests, *test, strlen(*test)) ||
            blame_failed_by_itself(&fixer->first, *test))
            return false;
    }
    return fixer->latest.run.failures.count;
}

/* A chance failure may keep later binaries from running, so such a round is tried again. */
static bool prove(struct fixer *fixer, struct harm *harm, struct error *error)
{
    bool ran = checkout_show(&fixer->checkout, &fixer->patch, error), again = true;
    for (int i = 0; i < MOST_PROOFS && ran && again && !process_interrupted(); i++) {
        fixer_say("%s", i ? "a test failed, but not through the patch; checking once more"
                          : "checking the patched tests");
        round_free(&fixer->latest);
        ran = round_run(&fixer->request, &fixer->first, &fixer->latest, error) &&
              (process_interrupted() || find_harm(fixer, harm, error));
        again = !harm->sentence && may_pass_next_time(fixer);
    }
    return ran;
}

/* Choose a more cautious patch. False if there is none. Putting back cannot cause a deadlock. */
static bool retreat(struct needs *needs, const struct harm *harm)
{
    return harm->is_remedied || needs_drop_conventions(needs) ||
           (!harm->is_deadlock && ((harm->test && needs_drop_restoring(needs, harm->test)) ||
                                   needs_drop_restoring(needs, NULL)));
}

bool fixer_apply(struct fixer *fixer, struct error *error)
{
    for (int count = 1; fixer->patch.files.count; count++) {
        struct harm found = {0};
        if (!prove(fixer, &found, error))
            return false;
        if (process_interrupted())
            return true;
        const char *harm = found.sentence;
        if (harm)
            fixer_say("%s", harm);
        fixer->is_vetoed = harm;
        if (harm && (count == MOST_PATCHES || !retreat(&fixer->needs, &found)))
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
    checkout_close(&fixer->checkout);
    dependencies_free(&fixer->dependencies);
    leftovers_free(&fixer->leftovers);
    solos_free(&fixer->solos);
    needs_free(&fixer->needs);
    workspace_free(&fixer->workspace);
    map_free(&fixer->broken_tests);
    usual_files_free(&fixer->request.enclosure.usual);
    VEC_FREE(fixer->request.options);
}
