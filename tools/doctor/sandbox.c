#include "doctor/sandbox.h"

#include <sys/stat.h>
#include <unistd.h>

#include "doctor/trials.h"
#include "launch/preload.h"
#include "launch/sandbox/once.h"

enum {
    TIME_LIMIT = 60
};

/* The sandbox's own files lie apart from the trial's, as they do from a suite's. */
static bool run_trial(struct arena *arena, const char *self, const char *folder,
                      struct sandbox_report *report, struct error *error)
{
    char *scratch = arena_format(arena, "%s/sandbox", folder);
    mkdir(scratch, S_IRWXU);
    char *const command[] = {arena_text(arena, self), arena_text(arena, "doctor"),
                             arena_text(arena, "--trial"), arena_text(arena, "files"), NULL};
    struct environment environment = {0};
    environment_copy(&environment, environ);
    environment_set(&environment, "ENVRACE_TRACE", arena_format(arena, "%s/trace.bin", scratch));
    bool ran = preload_arrange(&environment, command, scratch, error);
    struct process_request request = {.arguments = command,
                                      .environment = environment.entries.items,
                                      .folder = folder,
                                      .quiet = true,
                                      .time_limit = TIME_LIMIT};
    struct process_result result = {0};
    ran = ran && sandbox_run_once(request, scratch, NULL, &result, report, error) &&
          (!result.status ||
           error_set(error, "a trial could not change its files: %s", result.output));
    environment_free(&environment);
    free(result.output);
    return ran;
}

enum doctor_outcome doctor_try_sandbox(struct arena *arena, const char *self, const char *scratch,
                                       const char **text)
{
    const char *old = arena_format(arena, "%s/" TRIAL_OLD_FOLDER, scratch);
    const char *new = arena_format(arena, "%s/" TRIAL_NEW_FOLDER, scratch);
    struct sandbox_report report = {0};
    struct error error;
    enum doctor_outcome outcome = WORKS;
    mkdir(old, S_IRWXU);
    if (!run_trial(arena, self, scratch, &report, &error)) {
        outcome = LIMITED;
        *text =
            arena_format(arena, "%s; races are reported from the recording alone", error.message);
    } else if (access(old, F_OK) != 0 || access(new, F_OK) == 0 || report.damage.count != 1) {
        outcome = BROKEN;
        *text = "a trial's changes to files were not all seen and stopped; use --no-confirm";
    } else if (report.world == WORLD_CLOSED) {
        *text = "namespaces: each rerun gets private copies of the files, and its own network";
    } else {
        *text = arena_format(
            arena, "no namespaces (%s): new files are removed, and others change only in copies",
            report.why_open ? report.why_open : "this system has none");
    }
    if (outcome == WORKS)
        *text = arena_format(arena, "%s; %s", *text,
                             report.library_watches ? "the library watches the calls"
                                                    : "seccomp watches the calls");
    sandbox_report_free(&report);
    return outcome;
}
