#include "doctor/rust.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "common/output_file.h"
#include "doctor/trials.h"
#include "launch/cargo_metadata.h"
#include "launch/preload.h"
#include "launch/process.h"

enum {
    TIME_LIMIT = 120,
    OLDEST_MINOR_VERSION = 70
};

#define WRITER "a_long_name_for_the_test_that_writes"
#define LOCK "ENV_LOCK"

static char manifest[] = "[package]\nname = \"suite\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
                         "[lib]\npath = \"suite.rs\"\ndoctest = false\n[workspace]\n";

/* One variable races, and the other is its correctly locked twin. */
static char suite[] = "#![cfg(test)]\n"
                      "use std::env;\n"
                      "static " LOCK ": std::sync::Mutex<()> = std::sync::Mutex::new(());\n"
                      "#[test] fn " WRITER "() {\n"
                      "    let _held = " LOCK ".lock();\n"
                      "    for name in [\"" TRIAL_VARIABLE "\", \"DOCTOR_TWIN\"] {\n"
                      "        env::set_var(name, \"changed\");\n"
                      "        env::remove_var(name);\n"
                      "    }\n"
                      "}\n"
                      "#[test] fn a_long_name_for_the_test_that_reads() {\n"
                      "    assert!(env::var_os(\"" TRIAL_VARIABLE "\").is_none());\n"
                      "}\n"
                      "#[test] fn reads_under_the_lock() {\n"
                      "    let _held = " LOCK ".lock();\n"
                      "    assert!(env::var_os(\"DOCTOR_TWIN\").is_none());\n"
                      "}\n";

struct rust_trial {
    struct arena *arena;
    const char *scratch;
    struct environment environment;
    const char *output; /* the first line of the last command's */
    struct error error;
};

static const char *in_scratch(struct rust_trial *trial, const char *name)
{
    return arena_format(trial->arena, "%s/%s", trial->scratch, name);
}

/* Whether COMMAND ended with status 0. */
static bool run(struct rust_trial *trial, const char *const *command)
{
    struct process_request request = {.arguments = (char *const *)(uintptr_t)command,
                                      .environment = trial->environment.entries.items,
                                      .quiet = true,
                                      .time_limit = TIME_LIMIT};
    struct process_result result;
    if (!process_run(&request, &result, &trial->error))
        return false;
    trial->output =
        arena_format(trial->arena, "%.*s", (int)strcspn(result.output, "\n"), result.output);
    free(result.output);
    return !result.status || error_set(&trial->error, "%s ended with status %d: %s",
                                       path_base(command[0]), result.status, trial->output);
}

static void write_text(FILE *out, void *text)
{
    fputs(text, out);
}

static bool build(struct rust_trial *trial)
{
    const char *path = in_scratch(trial, "Cargo.toml");
    return output_file_write_file(path, write_text, manifest, &trial->error) &&
           output_file_write_file(in_scratch(trial, "suite.rs"), write_text, suite,
                                  &trial->error) &&
           run(trial, (const char *[]){"cargo", "test", "--quiet", "--no-run", "--offline",
                                       "--manifest-path", path, NULL});
}

static json_t *settle(struct rust_trial *trial, const char *self)
{
    const char *report = in_scratch(trial, "report.json");
    run(trial, (const char *[]){self, "run", "--trace", in_scratch(trial, "rust.bin"), "--format",
                                "json", "--output", report, "--", "cargo", "test", "--quiet",
                                "--offline", "--manifest-path", in_scratch(trial, "Cargo.toml"),
                                "--", "--test-threads=1", NULL});
    return json_load_file(report, 0, NULL);
}

static const json_t *writers_access(const json_t *finding)
{
    const json_t *accesses = json_object_get(finding, "accesses");
    for (size_t i = 0; i < json_array_size(accesses); i++)
        if (strcmp(cargo_metadata_text(json_array_get(accesses, i), "test"), WRITER) == 0)
            return json_array_get(accesses, i);
    return NULL;
}

static bool has_line_in_suite(const json_t *access)
{
    const json_t *stack = json_object_get(access, "stack");
    for (size_t i = 0; i < json_array_size(stack); i++) {
        const json_t *frame = json_array_get(stack, i);
        if (json_is_true(json_object_get(frame, "user")))
            return strcmp(path_base(cargo_metadata_text(frame, "file")), "suite.rs") == 0;
    }
    return false;
}

static bool names_lock(const json_t *access)
{
    const char *lock = json_string_value(json_array_get(json_object_get(access, "locks"), 0));
    return lock && strstr(lock, LOCK);
}

static enum doctor_outcome judge(const json_t *report, const char **text)
{
    const json_t *findings = json_object_get(report, "findings");
    const json_t *finding = json_array_get(findings, 0), *write = writers_access(finding);
    const char *blind =
        json_string_value(json_array_get(json_object_get(report, "blind_spots"), 0));
    *text = blind && !json_is_true(json_object_get(report, "complete")) ? blind
            : !finding                                                  ? "a known race was missed"
            : json_array_size(findings) > 1 ? "a correctly locked variable is called a race"
            : !write                        ? "the race is found, but not the test's full name"
                                            : NULL;
    if (*text)
        return BROKEN;
    *text = !json_is_true(json_object_get(finding, "fails")) ? "a race is found, but fails no rerun"
            : !names_lock(write)        ? "a race is found, but not its lock's name"
            : !has_line_in_suite(write) ? "a race is found, but not its source lines"
                                        : NULL;
    if (*text)
        return LIMITED;
    *text = "a race between two tests is proved, with names, lines and lock";
    return WORKS;
}

/* Of "rustc 1.70.0 (90c541806 2023-05-31)", the first two words. */
static size_t version_length(const char *line)
{
    const char *space = strchr(line, ' ');
    return space ? (size_t)(space + 1 - line) + strcspn(space + 1, " ") : strlen(line);
}

static enum doctor_outcome try_toolchain(struct rust_trial *trial, const char *self,
                                         const char **text)
{
    const char *rustc = getenv("RUSTC"), *version = NULL;
    if (run(trial, (const char *[]){rustc && *rustc ? rustc : "rustc", "--version", NULL}))
        version =
            arena_format(trial->arena, "%.*s", (int)version_length(trial->output), trial->output);
    if (version && starts_with(version, "rustc 1.") &&
        strtol(version + strlen("rustc 1."), NULL, 10) < OLDEST_MINOR_VERSION) {
        *text = arena_format(trial->arena, "%s is too old; envrace supports 1.%d and later",
                             version, OLDEST_MINOR_VERSION);
        return BROKEN;
    }
    if (!version || !build(trial)) {
        *text = arena_format(trial->arena, "not tried: %s", trial->error.message);
        return LIMITED;
    }
    json_t *report = settle(trial, self);
    const char *found = trial->error.message;
    enum doctor_outcome outcome = report ? judge(report, &found) : BROKEN;
    *text = arena_format(trial->arena, "with %s, %s", version, found);
    json_decref(report);
    return outcome;
}

enum doctor_outcome doctor_try_rust(struct arena *arena, const char *self, const char *scratch,
                                    const char **text)
{
    struct rust_trial trial = {.arena = arena, .scratch = scratch};
    environment_copy(&trial.environment, environ);
    environment_set(&trial.environment, "CARGO_TARGET_DIR", in_scratch(&trial, "target"));
    environment_set(&trial.environment, "ENVRACE_SETTINGS", "0");
    environment_unset(&trial.environment, TRIAL_VARIABLE);
    enum doctor_outcome outcome = try_toolchain(&trial, self, text);
    environment_free(&trial.environment);
    return outcome;
}
