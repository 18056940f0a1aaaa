#include <string.h>
#include <sys/stat.h>

#include "commands/commands.h"
#include "common/output_file.h"
#include "common/usage.h"
#include "fix/cargo_command.h"
#include "fix/diff.h"
#include "fix/fixer.h"
#include "fix/whole_file.h"
#include "launch/process.h"
#include "launch/scratch.h"
#include "output/inert.h"

enum {
    MOST_EXPLAINED = 20
};

static const char command_name[] = "envrace fix";

struct fix_command {
    struct fixer fixer;
    const char *output;
    struct arena arena;
};

static void write_diff(FILE *out, void *context)
{
    const struct diff *diff = context;
    if (diff->text.count)
        fwrite(diff->text.items, 1, diff->text.count, out);
}

static bool save_diff(const char *path, struct diff *diff, struct error *error)
{
    struct stat status;
    return lstat(path, &status) == 0
               ? output_file_write_file(path, write_diff, diff, error)
               : whole_file_create(path, DEFFILEMODE, diff->text.items, diff->text.count, error);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static bool hand_over_patch(struct fix_command *command, struct error *error)
{
    const struct fixer *fixer = &command->fixer;
    struct diff diff = {0};
    bool done =
        diff_make(&fixer->patch, fixer->workspace.root, fixer->request.scratch, &diff, error) &&
        (command->output ? save_diff(command->output, &diff, error)
                         : fixer->applies || output_file_write_stream(stdout, "the patch",
                                                                      write_diff, &diff, error));
    if (done && diff.files)
        fixer_say("%s %zu file%s: %zu line%s added, %zu removed",
                  fixer->applies ? "changed" : "the patch changes", diff.files, plural(diff.files),
                  diff.added, plural(diff.added), diff.removed);
    VEC_FREE(diff.text);
    return done;
}

static struct obstacle find_obstacle(struct fix_command *command, const struct round *round,
                                     const struct finding *race)
{
    struct fixer *fixer = &command->fixer;
    struct obstacle obstacle =
        obstacles_explain(&command->arena, &fixer->workspace, &round->races, race);
    const struct need *need = needs_find(&fixer->needs, &fixer->workspace, race);
    return obstacle.because || !need ? obstacle : need->obstacle;
}

/* Returns how many of ROUND's races the patch does not cure. */
static size_t explain_what_is_left(struct fix_command *command, const struct round *round)
{
    struct fixer *fixer = &command->fixer;
    struct arena *arena = &command->arena;
    size_t left = 0;
    VEC_EACH (race, round->races) {
        struct obstacle obstacle = find_obstacle(command, round, *race);
        if (!obstacle.because && !fixer->applies && fixer->patch.files.count)
            continue;
        if (left++ >= MOST_EXPLAINED)
            continue;
        obstacle = obstacle.because ? obstacle : obstacles_of_failed_lock(*race, fixer->is_vetoed);
        fprintf(stderr, "\nleft alone: %s\n  because: %s\n  by hand: %s\n",
                inert_line(arena, (*race)->title), inert_line(arena, obstacle.because),
                inert_line(arena, obstacle.by_hand ? obstacle.by_hand : (*race)->fix));
    }
    if (left > MOST_EXPLAINED)
        fprintf(stderr, "\n... and %zu more, which `envrace run` shows\n", left - MOST_EXPLAINED);
    if (left)
        fputc('\n', stderr);
    return left;
}

static void explain_other_styles(struct fix_command *command)
{
    const struct fixer *fixer = &command->fixer;
    struct map said = {0};
    VEC_EACH (need, fixer->needs.all) {
        void **place = map_place(&said, &(*need)->plan, sizeof(struct patch_plan *));
        if (!fixer->patch.files.count || !(*need)->plan || !(*need)->off_style || *place)
            continue;
        *place = &said;
        fixer_say("the patch for %s does not use %s, as %s", texts_resource((*need)->resource),
                  fixer->needs.style == PATCH_WITH_TEMP_ENV ? TEMP_ENV_PACKAGE
                                                            : SERIAL_TEST_PACKAGE,
                  (*need)->off_style);
    }
    map_free(&said);
}

/* A run that stopped early, or hid libtest's output, gives no time to compare. */
static void compare_times(struct test_time before, struct test_time after)
{
    if (after.binaries && after.binaries == before.binaries)
        fixer_say("in a sandbox, the tests took %.2f s before the patch, and %.2f s with it",
                  before.seconds, after.seconds);
}

static int conclude(struct fix_command *command)
{
    const struct fixer *fixer = &command->fixer;
    const struct round *last = fixer->latest.report ? &fixer->latest : &fixer->first;
    size_t found = fixer->first.races.count, left = explain_what_is_left(command, last);
    int status = last->run.status;
    const char *failures = suite_run_name_failures(&last->run, &command->arena);
    explain_other_styles(command);
    compare_times(fixer->unpatched, fixer->latest.run.time);
    if (found && !fixer->applies && fixer->patch.files.count)
        fixer_say("it is meant to cure %zu of %zu race%s; --apply makes the change and proves it",
                  found - left, found, plural(found));
    else if (left)
        fixer_say("%zu race%s left", left, left == 1 ? " is" : "s are");
    else if (status == STATUS_CLEAN && found)
        fixer_say("%zu race%s gone: the tests pass, and no race is left", found,
                  found == 1 ? " is" : "s are");
    else if (status == STATUS_CLEAN)
        fixer_say("no races, so nothing to change");
    else if (last->run.failures.count)
        fixer_say("no race %s, but the command fails %s %s%s", found ? "is left" : "was found",
                  failures ? "in" : "with status",
                  failures ? failures : arena_format(&command->arena, "%d", status),
                  found ? ", as it did without the patch or by chance" : "");
    else
        fixer_say("no race was found%s, but the check was not complete", found ? " any more" : "");
    VEC_EACH (blind_spot, last->report->blind_spots) {
        if (status == STATUS_INCOMPLETE)
            fixer_say("%s", *blind_spot);
    }
    return last->races.count ? STATUS_RACES : status;
}

static int fix(struct fix_command *command)
{
    struct fixer *fixer = &command->fixer;
    struct error error = {0};
    process_catch_interrupts();
    /* The settings are among the options by now, and the rest would get in the way of `run`. */
    setenv("ENVRACE_SETTINGS", "0", 1);
    char *scratch = NULL;
    bool done = (!command->output || output_file_check(command->output, &error)) &&
                (fixer->request.scratch = scratch = scratch_create(&error)) &&
                fixer_plan(fixer, &error) && (!fixer->applies || fixer_apply(fixer, &error)) &&
                (process_interrupted() || hand_over_patch(command, &error));
    int interrupt = process_interrupted();
    done = done && !interrupt && checkout_keep(&fixer->checkout, &error);
    int status = interrupt ? 128 + interrupt
                 : done    ? conclude(command)
                           : complain(command_name, "%s", error.message);
    if (!done && !fixer_take_back(fixer, &error))
        status = complain(command_name, "%s", error.message);
    scratch_remove(scratch);
    return status;
}

static int execute(const struct options *options)
{
    if (!options->command)
        return complain(command_name, "no command to run; try `envrace fix -- cargo test`");
    struct fix_command command = {.fixer.applies = options->apply,
                                  .fixer.needs.style = options->style};
    if (options->patch_file && strcmp(options->patch_file, "-") != 0)
        command.output = options->patch_file;
    struct round_request *request = &command.fixer.request;
    request->command = cargo_command_keep_going(&command.arena, options->command);
    VEC_EACH (given, options->given) {
        if (option_table_find(given->row->name, FOR_RUN) && !option_row_is(given->row, "output"))
            VEC_PUSH(request->options, option_word(&command.arena, given));
    }
    struct error error;
    request->reporting = reporting_new(options, &error);
    int status = request->reporting ? fix(&command) : complain(command_name, "%s", error.message);
    fixer_free(&command.fixer);
    reporting_free(request->reporting);
    arena_free(&command.arena);
    return status;
}

const struct subcommand cmd_fix = {
    .name = "fix",
    .member = FOR_FIX,
    .operands = TAKES_COMMAND,
    .cargo_form = CARGO_TEST,
    .summary = "write the patch that keeps racing Rust tests apart, and prove it",
    .usage =
        "[OPTION...] -- COMMAND...\n"
        "       cargo envrace fix [OPTION...] [ARGUMENT...]    for: cargo test ARGUMENT...\n"
        "\n"
        "Find the races between the Rust tests that COMMAND builds and runs, and print a patch\n"
        "for `git apply` that keeps those tests apart. No other code is changed.\n",
    .statuses = "66 races are left, as they always are after printing a patch; else\n"
                "COMMAND's own if it failed; else 3 not proved, or 0. 2 for bad usage or input.\n",
    .run = execute,
};
