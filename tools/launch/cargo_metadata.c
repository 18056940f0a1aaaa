#include "launch/cargo_metadata.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/environment.h"
#include "launch/process.h"
#include "launch/system.h"

const char *cargo_program(void)
{
    const char *cargo = getenv("CARGO");
    return cargo && *cargo ? cargo : "cargo";
}

/* Its wait status, or -1 with errno. Not process_run(), which mixes the streams and cuts them. */
static int run_cargo(FILE *out, FILE *complaints)
{
    const char *cargo = cargo_program();
    const char *arguments[] = {cargo,     "metadata",      "--format-version=1", "--no-deps",
                               "--quiet", "--color=never", "--offline",          NULL};
    struct environment environment = {0};
    environment_copy(&environment, environ);
    environment_unset(&environment, system_loader.variable);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(complaints), STDERR_FILENO);
    pid_t pid;
    int status = -1;
    int cause = posix_spawnp(&pid, cargo, &actions, NULL, (char **)(uintptr_t)arguments,
                             environment.entries.items);
    posix_spawn_file_actions_destroy(&actions);
    environment_free(&environment);
    errno = cause;
    while (!cause && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

static void quote_complaint(FILE *complaints, struct error *error)
{
    char text[sizeof error->message / 2], word[sizeof text];
    size_t length = 0;
    text[0] = '\0';
    rewind(complaints);
    while (length < sizeof text && fscanf(complaints, "%511s", word) == 1)
        length += (size_t)snprintf(text + length, sizeof text - length, " %s", word);
    error_set(error, "`cargo metadata` failed:%s", text);
}

json_t *cargo_metadata(struct error *error)
{
    FILE *out = tmpfile(), *complaints = tmpfile();
    json_t *metadata = NULL;
    int status = out && complaints ? run_cargo(out, complaints) : -1;
    if (status < 0) {
        error_set(error, "cannot run `cargo metadata`: %s", strerror(errno));
    } else if (status) {
        quote_complaint(complaints, error);
    } else {
        json_error_t cause;
        rewind(out);
        metadata = json_loadf(out, 0, &cause);
        if (!metadata)
            error_set(error, "`cargo metadata` gave no JSON: %s", cause.text);
    }
    if (out)
        fclose(out);
    if (complaints)
        fclose(complaints);
    return metadata;
}

json_t *cargo_metadata_package(const json_t *metadata, const char *folder)
{
    json_t *nearest = NULL, *package;
    size_t index, longest = 0;
    char *inside = must_format("%s/", folder);
    json_array_foreach(json_object_get(metadata, "packages"), index, package)
    {
        const char *manifest = cargo_metadata_text(package, "manifest_path");
        size_t length = (size_t)(path_base(manifest) - manifest);
        if (length > longest && strncmp(inside, manifest, length) == 0) {
            nearest = package;
            longest = length;
        }
    }
    free(inside);
    return nearest;
}

const char *cargo_metadata_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}
