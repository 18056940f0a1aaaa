/* `envrace doctor`: records known programs with the real library, and checks what is found. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "common/usage.h"
#include "doctor/rust.h"
#include "doctor/sandbox.h"
#include "doctor/trials.h"
#include "launch/preload.h"
#include "launch/process.h"
#include "launch/scratch.h"
#include "launch/system.h"
#include "output/inert.h"
#include "report/reporter.h"

enum {
    TIME_LIMIT = 120
};

static const char COMMAND[] = "envrace doctor";

struct doctor {
    char *self;
    char *scratch;
    enum doctor_outcome worst;
    struct error error; /* why the last step gave nothing */
    VEC(struct analysis *) analyses;
    struct arena arena;
};

static void say(struct doctor *doctor, enum doctor_outcome outcome, const char *topic,
                const char *text)
{
    static const char *const words[] = {[WORKS] = "ok", [LIMITED] = "limited", [BROKEN] = "FAILED"};
    if (process_interrupted())
        return;
    printf("%-8s %-13s %s\n", words[outcome], topic, inert_line(&doctor->arena, text));
    fflush(stdout);
    if (outcome > doctor->worst)
        doctor->worst = outcome;
}

static char *word(struct doctor *doctor, const char *text)
{
    return arena_text(&doctor->arena, text);
}

/* The command's exit status, or -1 if it did not start. Anything but 0 also sets the error. */
static int run(struct doctor *doctor, char *const *command, char *const *environment)
{
    struct process_request request = {
        .arguments = command, .environment = environment, .quiet = true, .time_limit = TIME_LIMIT};
    struct process_result result = {0};
    if (process_interrupted() || !process_run(&request, &result, &doctor->error))
        return -1;
    const char *output = result.output ? result.output : "";
    if (result.status)
        error_set(&doctor->error, "%s %s with status %d: %.*s", path_base(command[0]),
                  result.timed_out ? "was stopped" : "ended", result.status,
                  (int)strcspn(output, "\n"), output);
    free(result.output);
    return result.status;
}

static const struct report *record(struct doctor *doctor, char *const *command,
                                   const char *unwinder)
{
    static const char *const settings[] = {"ENVRACE_RUN",  "ENVRACE_PLAN",     "ENVRACE_TOOL",
                                           "ENVRACE_SIZE", "ENVRACE_UNWINDER", TRIAL_VARIABLE};
    char *trace =
        arena_format(&doctor->arena, "%s/%zu.bin", doctor->scratch, doctor->analyses.count);
    struct analysis *analysis = analysis_new(&(struct analysis_options){.variables = true});
    VEC_PUSH(doctor->analyses, analysis);

    struct environment environment = {0};
    environment_copy(&environment, environ);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        environment_unset(&environment, settings[i]);
    environment_set(&environment, "ENVRACE_TRACE", trace);
    if (unwinder)
        environment_set(&environment, "ENVRACE_UNWINDER", unwinder);
    bool ran = preload_arrange(&environment, command, doctor->scratch, &doctor->error) &&
               run(doctor, command, environment.entries.items) == 0;
    environment_free(&environment);
    if (!ran)
        return NULL;

    struct error cause;
    if (analysis_add_trace(analysis, trace, &cause))
        return analysis_report(analysis);
    char *why = preload_explain_absence(command);
    error_set(&doctor->error, "no recording (%s): %s", cause.message, why);
    free(why);
    return NULL;
}

static const struct report *record_trial(struct doctor *doctor, const char *name,
                                         const char *unwinder)
{
    char *const command[] = {doctor->self, word(doctor, "doctor"), word(doctor, "--trial"),
                             word(doctor, name), NULL};
    return record(doctor, command, unwinder);
}

static const struct report_access *write_among(const struct finding *races, size_t count,
                                               const char *variable)
{
    for (size_t race = 0; race < count; race++)
        for (size_t i = 0; i < races[race].access_count; i++)
            if (races[race].accesses[i].writes && strcmp(races[race].variable, variable) == 0)
                return &races[race].accesses[i];
    return NULL;
}

/*
 * The reported write to VARIABLE; otherwise NULL, with the likeliest cause as the error. Linked by
 * `cargo install`, this is a Rust program, and a race between its threads is only a suspect.
 */
static const struct report_access *racing_write(struct doctor *doctor, const struct report *report,
                                                const char *variable)
{
    if (!report)
        return NULL;
    const struct report_access *write =
        write_among(report->findings.items, report->findings.count, variable);
    write = write ? write : write_among(report->suspects.items, report->suspects.count, variable);
    if (write)
        return write;
    error_set(&doctor->error, "%s",
              report->blind_spots.count ? report->blind_spots.items[0] : "a known race was missed");
    return NULL;
}

static void check_twin(struct doctor *doctor)
{
    const struct report *report = record_trial(doctor, "locked", NULL);
    if (!report)
        say(doctor, BROKEN, "locks", doctor->error.message);
    else if (report->findings.count || report->suspects.count || !report->guarded_variables)
        say(doctor, BROKEN, "locks", "the lock in the race's correct twin was not seen");
    else
        say(doctor, WORKS, "locks", "its correctly locked twin is left alone");
}

static void check_libc(struct doctor *doctor)
{
    if (racing_write(doctor, record_trial(doctor, "libc", NULL), "TZ"))
        say(doctor, WORKS, "libc's reads", "tzset was seen reading TZ");
    else
        say(doctor, LIMITED, "libc's reads", doctor->error.message);
}

static void check_stack(struct doctor *doctor, const char *topic, const struct report_access *write)
{
    if (write->depth > 1)
        say(doctor, WORKS, topic,
            arena_format(&doctor->arena, "gave a stack of %zu frames", write->depth));
    else
        say(doctor, LIMITED, topic, "gave no stack; reports will lack their callers");
}

static void check_libunwind(struct doctor *doctor)
{
    const struct report *report = record_trial(doctor, "race", "libunwind");
    const struct report_access *write = racing_write(doctor, report, TRIAL_VARIABLE);
    if (!write) {
        say(doctor, LIMITED, "libunwind", doctor->error.message);
        return;
    }
    /* A library that cannot load libunwind uses its own unwinder, and the report says so. */
    VEC_EACH (spot, report->blind_spots) {
        if (strstr(*spot, "unwind")) {
            say(doctor, LIMITED, "libunwind", *spot);
            return;
        }
    }
    check_stack(doctor, "libunwind", write);
}

static const struct frame *frame_in(const struct report_access *access, const char *function)
{
    for (size_t i = 0; i < access->depth; i++)
        if (access->stack[i].function && strstr(access->stack[i].function, function))
            return &access->stack[i];
    return NULL;
}

static void check_symbols(struct doctor *doctor, const struct report *report,
                          const struct report_access *write)
{
    const struct frame *frame = frame_in(write, TRIAL_WRITER);
    if (frame && frame->line)
        say(doctor, WORKS, "symbols", "function names and source lines");
    else if (frame)
        say(doctor, WORKS, "symbols",
            "function names; lines not tried, as envrace has no debug information");
    else if (report->warnings.count)
        say(doctor, LIMITED, "symbols", report->warnings.items[0]);
    else
        say(doctor, LIMITED, "symbols",
            "none found in envrace itself, as is usual for a stripped "
            "package; your own programs may well have them");
}

static void check_sandbox(struct doctor *doctor)
{
    const char *text;
    enum doctor_outcome outcome =
        doctor_try_sandbox(&doctor->arena, doctor->self, doctor->scratch, &text);
    say(doctor, outcome, "sandbox", text);
}

static void check_rust(struct doctor *doctor)
{
    const char *text;
    enum doctor_outcome outcome =
        doctor_try_rust(&doctor->arena, doctor->self, doctor->scratch, &text);
    say(doctor, outcome, "Rust", text);
}

static void examine(struct doctor *doctor)
{
    char *library = preload_find_library(doctor->scratch, &doctor->error);
    bool found = library != NULL;
    say(doctor, found ? WORKS : BROKEN, "library", found ? library : doctor->error.message);
    free(library);
    if (!found)
        return;

    const struct report *report = record_trial(doctor, "race", NULL);
    const struct report_access *write = racing_write(doctor, report, TRIAL_VARIABLE);
    if (!write) {
        say(doctor, BROKEN, "recording", doctor->error.message);
        return;
    }
    const char *libc = report->runs.count ? report->runs.items[0].libc : NULL;
    say(doctor, WORKS, "recording",
        arena_format(&doctor->arena, "a known race is found, on %s",
                     libc ? libc : "an unknown libc"));
    check_twin(doctor);
    check_libc(doctor);
    check_stack(doctor, "own unwinder", write);
    check_libunwind(doctor);
    check_symbols(doctor, report, write);
    check_sandbox(doctor);
    check_rust(doctor);
}

static int diagnose(struct doctor *doctor)
{
    static const char *const verdicts[] = {
        [WORKS] = "envrace works on this machine",
        [LIMITED] = "envrace works on this machine, with the limits above",
        [BROKEN] = "envrace does not work on this machine"};
    if (!doctor->self)
        return complain(COMMAND, "cannot find this program's own file");
    doctor->scratch = scratch_create(&doctor->error);
    if (!doctor->scratch)
        return complain(COMMAND, "%s", doctor->error.message);

    process_catch_interrupts();
    examine(doctor);
    scratch_remove(doctor->scratch);
    if (process_interrupted())
        return 128 + process_interrupted();
    printf("\n%s\n", verdicts[doctor->worst]);
    return finish_stdout(COMMAND, doctor->worst == BROKEN ? STATUS_INCOMPLETE : STATUS_CLEAN);
}

static int execute(const struct options *options)
{
    if (options->trial)
        return trial_run(options->trial)
                   ? STATUS_CLEAN
                   : complain(COMMAND, "cannot run the trial %s", options->trial);
    struct doctor doctor = {.self = system_own_path()};
    int status = diagnose(&doctor);
    VEC_EACH (analysis, doctor.analyses)
        analysis_free(*analysis);
    VEC_FREE(doctor.analyses);
    arena_free(&doctor.arena);
    free(doctor.self);
    return status;
}

const struct subcommand cmd_doctor = {
    .name = "doctor",
    .member = FOR_DOCTOR,
    .operands = TAKES_NOTHING,
    .summary = "try a known race, and say what works on this machine",
    .usage =
        "[OPTION...]\n"
        "\n"
        "Record a known race and its correctly locked twin, and say what works on this machine.\n"
        "Needs no compiler; the Rust toolchain that cargo picks here, if any, is tried too.\n",
    .statuses = "0 envrace works, perhaps with the limits shown; 3 it does not; 2 bad usage.\n",
    .run = execute,
};
