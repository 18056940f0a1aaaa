#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "commands/commands.h"
#include "common/output_file.h"
#include "common/usage.h"
#include "fix/diff.h"
#include "fix/fixer.h"
#include "fix/whole_file.h"
#include "launch/process.h"
#include "launch/scratch.h"
#include "output/inert.h"

enum {
    OPTION_HELP = REPORTING_OPTION_END,
    OPTION_APPLY,
    OPTION_PATCH_FILE,
    OPTION_FOR_RUN,
    OPTION_FOR_REPORT
};

enum {
    MOST_EXPLAINED = 20
};

static const char command_name[] = "envrace fix";

static const struct option options[] = {
    {"help", no_argument, NULL, OPTION_HELP},
    {"apply", no_argument, NULL, OPTION_APPLY},
    {"output", required_argument, NULL, OPTION_PATCH_FILE},
    {"budget", required_argument, NULL, OPTION_FOR_RUN},
    {"depth", required_argument, NULL, OPTION_FOR_RUN},
    {"jobs", required_argument, NULL, OPTION_FOR_RUN},
    {"fail-on", required_argument, NULL, OPTION_FOR_REPORT},
    {"sequential", no_argument, NULL, OPTION_FOR_REPORT},
    {"baseline", required_argument, NULL, OPTION_FOR_REPORT},
    {"suppressions", required_argument, NULL, OPTION_FOR_REPORT},
    {0},
};

struct fix_command {
    struct fixer fixer;
    const char *output;
    struct arena arena;
};

static int print_help(void)
{
    fputs("usage: envrace fix [OPTION...] -- COMMAND...\n"
          "       cargo envrace fix [OPTION...] [ARGUMENT...]    for: cargo test ARGUMENT...\n"
          "\n"
          "Find the races between the Rust tests that COMMAND builds and runs, and print a patch\n"
          "for `git apply` that keeps those tests apart. Only test code is changed.\n"
          "\n"
          "  --apply                edit the sources, run COMMAND again and prove the races gone;\n"
          "                         a patch that breaks the build or a test is taken back\n"
          "  --output FILE          write the patch to FILE\n"
          "  --budget SECONDS       time for the reruns of each round, as for `envrace run`\n"
          "  --depth N              how deep to search, likewise\n"
          "  --jobs N               reruns at once, likewise\n"
          "  --fail-on WHAT         which races to cure: failing, race (the default) or suspect\n"
          "  --sequential           the suite is meant to run one test at a time\n"
          "  --baseline FILE        leave the races listed in FILE alone\n"
          "  --suppressions FILE    leave the races that match the patterns in FILE alone\n"
          "  --help\n"
          "\n"
          "Exit status: 66 races are left, as they always are after printing a patch; else\n"
          "COMMAND's own if it failed; else 3 not proved, or 0. 2 for bad usage or input.\n",
          stdout);
    return finish_stdout(command_name, STATUS_CLEAN);
}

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

/* Returns how many of ROUND's races the patch does not cure. */
static size_t explain_what_is_left(struct fix_command *command, const struct round *round)
{
    struct fixer *fixer = &command->fixer;
    struct arena *arena = &command->arena;
    size_t left = 0;
    VEC_EACH (race, round->races) {
        const char *why = obstacles_explain(arena, &fixer->workspace, &round->races, *race);
        why = why ? why : needs_obstacle(&fixer->needs, &fixer->workspace, *race);
        if (!why && !fixer->applies && fixer->patch.files.count)
            continue;
        if (left++ >= MOST_EXPLAINED)
            continue;
        fprintf(stderr, "\nleft alone: %s\n", inert_line(arena, (*race)->title));
        if (why || !fixer->is_vetoed)
            fprintf(stderr, "  because: %s\n",
                    inert_line(arena, why ? why
                                          : "a lock in the first line of each test does not cover "
                                            "it; look in fixtures, set-up code and other threads"));
        fprintf(stderr, "  by hand: %s\n", inert_line(arena, (*race)->fix));
    }
    if (left > MOST_EXPLAINED)
        fprintf(stderr, "\n... and %zu more, which `envrace run` shows\n", left - MOST_EXPLAINED);
    if (left)
        fputc('\n', stderr);
    return left;
}

static int conclude(struct fix_command *command)
{
    const struct fixer *fixer = &command->fixer;
    const struct round *last = fixer->latest.report ? &fixer->latest : &fixer->first;
    size_t found = fixer->first.races.count, left = explain_what_is_left(command, last);
    int status = last->run.status;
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
        fixer_say("no race %s, but the command fails with status %d%s",
                  found ? "is left" : "was found", status,
                  found ? ", as it did without the patch or by chance" : "");
    else
        fixer_say("no race was found%s, but the check was not complete", found ? " any more" : "");
    VEC_EACH (blind_spot, last->report->blind_spots) {
        if (status == STATUS_INCOMPLETE)
            fixer_say("%s", *blind_spot);
    }
    return last->races.count ? STATUS_RACES : status;
}

/* A closed pipe must not end the tool between changing the files and putting them back. */
static void survive_signal(int number)
{
    (void)number;
}

static int execute(struct fix_command *command)
{
    struct fixer *fixer = &command->fixer;
    struct error error = {0};
    process_catch_interrupts();
    /* The settings are among the options by now, and the rest would get in the way of `run`. */
    setenv("ENVRACE_SETTINGS", "0", 1);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = survive_signal}, NULL);
    char *scratch = NULL;
    bool done = reporting_prepare(fixer->request.reporting, &error) &&
                (!command->output || output_file_check(command->output, &error)) &&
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

/* The report is read here too, so this side needs the options that say what counts. */
static bool pass_on(struct fix_command *command, const struct option *option, struct error *error)
{
    struct round_request *request = &command->fixer.request;
    VEC_PUSH(request->options, arena_format(&command->arena, "--%s%s%s", option->name,
                                            optarg ? "=" : "", optarg ? optarg : ""));
    const struct option *shared = reporting_options(request->reporting, &(struct option){0});
    while (shared->name && strcmp(shared->name, option->name) != 0)
        shared++;
    return option->val == OPTION_FOR_RUN ||
           reporting_take_option(request->reporting, shared->val, optarg, error);
}

static int parse_and_execute(struct fix_command *command, int argc, char **argv)
{
    struct error error;
    for (int option, index; (option = getopt_long(argc, argv, "+:h", options, &index)) != -1;) {
        if (option == OPTION_HELP || option == 'h')
            return print_help();
        if (option == '?' || option == ':')
            return complain_of_option(command_name, option, argv);
        if (option == OPTION_APPLY)
            command->fixer.applies = true;
        else if (option == OPTION_PATCH_FILE && !*optarg)
            return complain(command_name, "--output needs a value, and got an empty one");
        else if (option == OPTION_PATCH_FILE)
            command->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        else if (!pass_on(command, &options[index], &error))
            return complain(command_name, "%s", error.message);
    }
    if (optind == argc)
        return complain(command_name, "no command to run; try `envrace fix -- cargo test`");
    command->fixer.request.command = argv + optind;
    return execute(command);
}

int cmd_fix(int argc, char **argv)
{
    struct fix_command command = {.fixer.request.reporting = reporting_new()};
    int status = parse_and_execute(&command, argc, argv);
    fixer_free(&command.fixer);
    reporting_free(command.fixer.request.reporting);
    arena_free(&command.arena);
    return status;
}

/* How many of WORDS make one option of this command; 0 for a word that is cargo's. */
static int own_words(char *const *words)
{
    size_t length = strcspn(words[0], "=");
    for (const struct option *option = options; option->name; option++) {
        if (starts_with(words[0], "--") && length == strlen(option->name) + 2 &&
            starts_with(words[0] + 2, option->name))
            return option->has_arg && !words[0][length] && words[1] ? 2 : 1;
    }
    return strcmp(words[0], "-h") == 0;
}

char **cmd_fix_spell_out(int *argc, char **argv)
{
    static char separator[] = "--", cargo[] = "cargo", test[] = "test";
    VEC(char *) words = {0}, rest = {0};
    VEC_PUSH(words, argv[0]);
    bool separated = false;
    for (int at = 1; at < *argc;) {
        separated |= strcmp(argv[at], "--") == 0;
        int own = separated ? 0 : own_words(argv + at);
        if (!own)
            VEC_PUSH(rest, argv[at++]);
        while (own--)
            VEC_PUSH(words, argv[at++]);
    }
    bool is_whole =
        rest.count > 1 && !strcmp(rest.items[0], "--") && !strcmp(rest.items[1], "cargo");
    if (!is_whole) {
        VEC_PUSH(words, separator);
        VEC_PUSH(words, cargo);
        if (!rest.count || strcmp(rest.items[0], test) != 0)
            VEC_PUSH(words, test);
    }
    VEC_EACH (word, rest)
        VEC_PUSH(words, *word);
    VEC_FREE(rest);
    *argc = (int)words.count;
    VEC_PUSH(words, NULL);
    return words.items;
}
