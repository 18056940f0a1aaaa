#include "launch/cargo_runner.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RUNNER_NAME "envrace-runner"

/* Holds the entry that the runner is to add, under a name that no system program drops. */
#define CARRIER "ENVRACE_RUNNER_ENTRY"

enum {
    STATUS_NOT_STARTED = 127
};

/* Errs towards yes, which costs only the help of our runner. */
static bool sets_runner(const char *setting)
{
    if (setting[strspn(setting, " \t")] == '#')
        return false;
    for (const char *at = setting; (at = strstr(at, "runner"));) {
        at += strlen("runner");
        if (at[strspn(at, " \t\"'")] == '=')
            return true;
    }
    return false;
}

static bool file_sets_runner(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "r") : NULL;
    if (!file)
        return false;
    char *line = NULL;
    size_t room = 0;
    bool found = false;
    while (!found && getline(&line, &room, file) >= 0)
        found = sets_runner(line);
    free(line);
    fclose(file);
    return found;
}

static bool folder_sets_runner(const char *folder, const char *below)
{
    if (!folder)
        return false;
    char *path = must_format("%s%s/config.toml", folder, below);
    bool found = file_sets_runner(path);
    *strrchr(path, '.') = '\0';
    found = found || file_sets_runner(path);
    free(path);
    return found;
}

static bool runner_is_configured(const struct environment *environment, char *const *command)
{
    for (char *const *word = command; *word; word++) {
        const char *setting = strcmp(*word, "--config") == 0    ? word[1]
                              : starts_with(*word, "--config=") ? *word + strlen("--config=")
                                                                : NULL;
        if (setting && (sets_runner(setting) || file_sets_runner(setting)))
            return true;
    }
    const char *cargo_home = environment_get(environment, "CARGO_HOME");
    bool found = cargo_home ? folder_sets_runner(cargo_home, "")
                            : folder_sets_runner(environment_get(environment, "HOME"), "/.cargo");
    char *folder = realpath(".", NULL);
    for (char *slash = folder; slash && !found;) {
        found = folder_sets_runner(folder, "/.cargo");
        slash = strrchr(folder, '/');
        if (slash)
            *slash = '\0';
    }
    free(folder);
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
    if (!users && runner_is_configured(environment, command))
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
