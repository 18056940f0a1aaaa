/* `envrace init`: sets a cargo project up for CI, and overwrites nothing. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "action.inc"
#include "base/folders.h"
#include "commands/commands.h"
#include "commands/init_workflow.h"
#include "common/usage.h"
#include "fix/cargo_command.h"
#include "fix/suite_run.h"
#include "launch/cargo_metadata.h"
#include "launch/process.h"
#include "launch/system.h"
#include "output/inert.h"

#define BASELINE "envrace.baseline"
#define TRACE "target/envrace/trace.bin"
#define UNKNOWN_ACTION "OWNER/envrace@main"

enum {
    LIBTEST_FAILED = 101
};

static const char command_name[] = "envrace init";

struct init {
    const char *action;
    char *const *command;
    const char *root;  /* of the workspace, and the current folder */
    const char *table; /* "workspace" or "package" */
    json_t *metadata;
    const json_t *settings; /* those that the project has already, or NULL */
    const char *failures;   /* the tests that fail even one at a time, or NULL */
    struct error error;
    struct arena arena;
};

static void say(struct init *init, const char *verb, const char *path, const char *what)
{
    printf("%-6s %s: %s\n", verb, inert_line(&init->arena, path), what);
}

static const json_t *settings_of(const json_t *owner)
{
    return json_object_get(json_object_get(owner, "metadata"), "envrace");
}

/* A [workspace] table would turn a lone package into a workspace, so that one gets its own. */
static bool find_project(struct init *init)
{
    init->metadata = cargo_metadata(&init->error);
    if (!init->metadata)
        return false;
    init->root = cargo_metadata_text(init->metadata, "workspace_root");
    const json_t *package = cargo_metadata_package(init->metadata, init->root);
    bool is_alone = package && json_array_size(json_object_get(init->metadata, "packages")) == 1;
    init->table = is_alone ? "package" : "workspace";
    init->settings = settings_of(package) ? settings_of(package) : settings_of(init->metadata);
    return chdir(init->root) == 0 ||
           error_set(&init->error, "cannot enter %s: %s", init->root, strerror(errno));
}

static bool write_text(struct init *init, const char *path, const char *mode, const char *text)
{
    FILE *file = fopen(path, mode);
    bool written = file && fputs(text, file) >= 0;
    if (file && fclose(file) != 0)
        written = false;
    return written || error_set(&init->error, "cannot write %s: %s", path, strerror(errno));
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* Returns its status. */
static int record(struct init *init, const char *baseline)
{
    char *self = system_own_path();
    if (!self)
        return complain(command_name, "cannot find this program's own file");
    const char *trace =
        arena_format(&init->arena, "%s/%s", cargo_metadata_text(init->metadata, "target_directory"),
                     &TRACE[strlen("target/")]);
    const char *leading[] = {self, "run", "--write-baseline", baseline, "--trace", trace};
    size_t count = COUNT_OF(leading) - (json_object_get(init->settings, "trace") ? 2 : 0);
    VEC(char *) arguments = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(arguments, arena_text(&init->arena, leading[i]));
    VEC_PUSH(arguments, arena_text(&init->arena, "--"));
    for (char *const *word = cargo_command_keep_going(&init->arena, init->command); *word; word++)
        VEC_PUSH(arguments, *word);
    VEC_PUSH(arguments, NULL);

    /* Whether the baseline stays is not known yet, so `run` must not say that it wrote one. */
    struct suite_request request = {.arguments = arguments.items,
                                    .through_envrace = true,
                                    .shown = SHOWN_ALL,
                                    .hidden = arena_format(&init->arena, "%s now lists", baseline)};
    struct suite_run run = {0};
    int status = folders_create_above(trace, &init->error) &&
                         folders_create_above(baseline, &init->error) &&
                         suite_run(&request, &run, &init->error)
                     ? run.status
                     : complain(command_name, "%s", init->error.message);
    init->failures = status == LIBTEST_FAILED ? suite_run_name_failures(&run, &init->arena) : NULL;
    suite_run_free(&run);
    VEC_FREE(arguments);
    free(self);
    return status;
}

/* A test that fails hides only the rest of its own code. A failed build or a crash hides more. */
static int record_baseline(struct init *init, const char *baseline)
{
    process_catch_interrupts();
    int status = record(init, baseline);
    if (status == LIBTEST_FAILED && !getenv("RUST_TEST_THREADS")) {
        fputs("\nenvrace init: a race may have failed a test; trying one test at a time\n", stderr);
        setenv("RUST_TEST_THREADS", "1", 1);
        unlink(baseline);
        status = record(init, baseline);
    }
    if (!status || (init->failures && exists(baseline)))
        return STATUS_CLEAN;
    unlink(baseline);
    complain(command_name,
             "wrote nothing, as a baseline needs a complete run of the tests, and this one ended "
             "with status %d; `envrace init -- COMMAND...` takes another command",
             status);
    return status;
}

/* How Cargo.toml ends its lines, and whether its last one is ended. */
static const char *manifest_newline(off_t *size, bool *ends_in_newline)
{
    const char *newline = "\n";
    FILE *file = fopen("Cargo.toml", "rb");
    int previous = '\n';
    *size = 0;
    for (int byte; file && (byte = getc(file)) != EOF; previous = byte, ++*size)
        if (byte == '\n')
            newline = previous == '\r' ? "\r\n" : "\n";
    *ends_in_newline = previous == '\n';
    if (file)
        fclose(file);
    return newline;
}

/* Appending leaves every other byte alone. cargo then judges whether the TOML allows it. */
static bool add_settings(struct init *init)
{
    off_t size;
    bool ends_in_newline;
    const char *end = manifest_newline(&size, &ends_in_newline);
    const char *header = arena_format(&init->arena, "[%s.metadata.envrace]", init->table);
    const char *text =
        arena_format(&init->arena, "%s%s%s%sbaseline = \"" BASELINE "\"%strace = \"" TRACE "\"%s",
                     ends_in_newline ? "" : end, end, header, end, end, end);
    struct error cause;
    json_t *edited = NULL;
    if (write_text(init, "Cargo.toml", "ab", text) && !(edited = cargo_metadata(&cause)))
        error_set(&init->error,
                  "Cargo.toml is unchanged, as it cannot take a table %s; give %s.metadata the "
                  "key envrace = { baseline = \"" BASELINE "\", trace = \"" TRACE "\" }, and run "
                  "this again (%s)",
                  header, init->table, cause.message);
    if (!edited)
        return size && truncate("Cargo.toml", size) != 0 && errno != EACCES
                   ? error_set(&init->error, "cannot restore Cargo.toml: %s", strerror(errno))
                   : false;
    json_decref(edited);
    say(init, "wrote", "Cargo.toml", arena_format(&init->arena, "added %s", header));
    return true;
}

static bool add_workflow(struct init *init)
{
    const char *top = folders_find_upwards(&init->arena, init->root, ".git", NULL);
    const char *below = top && init->root[strlen(top)] ? init->root + strlen(top) + 1 : "";
    const char *path = arena_format(&init->arena, "%s%s.github/workflows/envrace.yml",
                                    *below ? top : "", *below ? "/" : "");
    if (exists(path)) {
        say(init, "kept", path, "it exists already");
        return true;
    }
    const char *action = *init->action ? init->action : UNKNOWN_ACTION;
    if (!folders_create_above(path, &init->error) ||
        !write_text(init, path, "wx", init_workflow(&init->arena, action, below, init->command)))
        return false;
    say(init, "wrote", path,
        *init->action ? "fails on a new race"
                      : "fails on a new race, once you replace OWNER with the account that holds "
                        "envrace");
    return true;
}

static const char *baseline_path(const struct init *init)
{
    const json_t *chosen = json_object_get(init->settings, "baseline");
    const char *path =
        json_string_value(json_is_array(chosen) ? json_array_get(chosen, 0) : chosen);
    return path ? path : BASELINE;
}

static int set_up(struct init *init)
{
    if (!find_project(init))
        return complain(command_name, "needs a cargo project: %s", init->error.message);
    const char *baseline = baseline_path(init);
    bool had_baseline = exists(baseline);
    int status = had_baseline ? STATUS_CLEAN : record_baseline(init, baseline);
    if (status)
        return status;

    printf("%sIn %s:\n", had_baseline ? "" : "\n", inert_line(&init->arena, init->root));
    say(init, had_baseline ? "kept" : "wrote", baseline,
        had_baseline ? "it exists already" : "accepts today's races");
    if (init->settings)
        say(init, "kept", "Cargo.toml",
            json_object_get(init->settings, "baseline")
                ? "it has settings already"
                : "it has settings already; add baseline = \"" BASELINE "\" to them");
    bool done = (init->settings || add_settings(init)) && add_workflow(init);
    if (done && init->failures)
        printf("\nThe check will fail until these tests pass, and their races may be missing from "
               "the baseline: %s\n",
               init->failures);
    if (done)
        printf("\nCommit these files. To run the check here: envrace run -- %s\n",
               inert_line(&init->arena, init_shell_line(&init->arena, init->command)));
    status = finish_stdout(command_name, STATUS_CLEAN);
    return done ? status : complain(command_name, "%s", init->error.message);
}

static int execute(const struct options *options)
{
    static char cargo[] = "cargo", test[] = "test", workspace[] = "--workspace";
    char *all_tests[] = {cargo, test, workspace, NULL};
    struct init init = {.action = options->action ? options->action : ENVRACE_ACTION,
                        .command = options->command ? options->command : all_tests};
    int status = set_up(&init);
    json_decref(init.metadata);
    arena_free(&init.arena);
    return status;
}

const struct subcommand cmd_init = {
    .name = "init",
    .member = FOR_INIT,
    .operands = TAKES_COMMAND,
    .summary = "set a cargo project up for CI: a baseline, settings and a workflow",
    .usage =
        "[OPTION...] [-- COMMAND...]\n"
        "\n"
        "Set a cargo project up for CI: accept today's races in " BASELINE ", add the settings\n"
        "to Cargo.toml, and add a GitHub workflow that fails on a new race. What exists is kept.\n"
        "COMMAND runs in the workspace's top folder; the default is `cargo test --workspace`.\n",
    .statuses = "0 done; 2 bad usage or input; otherwise that of recording COMMAND.\n",
    .run = execute,
};
