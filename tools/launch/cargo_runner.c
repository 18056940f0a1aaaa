#include "launch/cargo_runner.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "analysis/hosts/cargo_config.h"
#include "launch/cargo_target.h"

#define RUNNER_NAME "envrace-runner"

/* Holds the entry that the runner is to add, under a name that no system program drops. */
#define CARRIER "ENVRACE_RUNNER_ENTRY"

enum {
    STATUS_NOT_STARTED = 127
};

static bool sets_runner(struct arena *arena, const char *text, const char *variable)
{
    bool found = false;
    cargo_target_list targets = cargo_config_runner_targets(arena, text);
    VEC_EACH (target, targets)
        found |= cargo_target_may_apply(*target, variable);
    VEC_FREE(targets);
    return found;
}

/* For the target whose runner VARIABLE would override. */
static bool runner_is_configured(const struct environment *environment, char *const *command,
                                 const char *variable)
{
    struct arena arena = {0};
    bool found = false;
    for (char *const *word = command; *word; word++) {
        const char *setting = strcmp(*word, "--config") == 0    ? word[1]
                              : starts_with(*word, "--config=") ? *word + strlen("--config=")
                                                                : NULL;
        found |= setting && (sets_runner(&arena, setting, variable) ||
                             sets_runner(&arena, cargo_config_text(&arena, setting), variable));
    }
    char *folder = realpath(".", NULL);
    cargo_config_list files =
        cargo_config_files(&arena, folder, environment_get(environment, "HOME"),
                           environment_get(environment, "CARGO_HOME"));
    VEC_EACH (file, files)
        found |= sets_runner(&arena, cargo_config_text(&arena, file->path), variable);
    VEC_FREE(files);
    free(folder);
    arena_free(&arena);
    return found;
}

static bool link_runner(const char *path)
{
    char *tool = system_own_path();
    bool ok = tool && (symlink(tool, path) == 0 || errno == EEXIST);
    free(tool);
    return ok;
}

bool preload_add_runner(const struct system_loader *loader, struct environment *environment,
                        char *const *command, const char *preloads, const char *scratch,
                        struct error *error)
{
    const char *users = environment_get(environment, loader->cargo_runner_variable);
    if (!users && runner_is_configured(environment, command, loader->cargo_runner_variable))
        return true;
    if (strpbrk(scratch, " \t\n"))
        return error_set(error,
                         "cargo cannot use a runner in %s; set TMPDIR to a folder without "
                         "spaces in its path",
                         scratch);
    char *path = must_format("%s/" RUNNER_NAME, scratch);
    bool ok = link_runner(path) || error_set(error, "cannot create %s: %s", path, strerror(errno));
    if (ok && !(users && starts_with(users, path))) {
        char *runner = users ? must_format("%s %s", path, users) : must_copy(path);
        environment_set(environment, loader->cargo_runner_variable, runner);
        free(runner);
    }
    char *entry = must_format("%s=%s", loader->variable, preloads);
    environment_set(environment, CARRIER, entry);
    free(entry);
    free(path);
    return ok;
}

void cargo_runner_take_over(char **argv)
{
    if (!argv[0] || !argv[1] || strcmp(path_base(argv[0]), RUNNER_NAME) != 0)
        return;
    const char *entry = getenv(CARRIER);
    if (entry)
        putenv(must_copy(entry));
    /* Given any runner, rustdoc puts merged doctests into one process, unless this is set. */
    if (fnmatch("*/rustdoctest*/rust_out", argv[1], 0) == 0)
        setenv("RUSTDOC_DOCTEST_BIN_PATH", argv[1], 1);
    execvp(argv[1], argv + 1);
    fprintf(stderr, "envrace: cannot run %s: %s\n", argv[1], strerror(errno));
    exit(STATUS_NOT_STARTED);
}
