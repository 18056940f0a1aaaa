#include <math.h>
#include <unistd.h>

#include "commands.h"
#include "launch/go_test.h"
#include "launch/scratch.h"
#include "report/finding.h"
#include "report_options.h"
#include "settle.h"
#include "usage.h"

enum {
    OPTION_HELP = REPORTING_OPTION_END,
    OPTION_TRACE,
    OPTION_NO_CONFIRM,
    OPTION_BUDGET
};

#define DEFAULT_BUDGET_SECONDS 120.0

static const char command_name[] = "envrace run";

struct run {
    struct reporting *reporting;
    char *const *command;
    const char *trace;
    double budget;
    bool confirm;
    char *scratch;
    struct inbox inbox;
    uint32_t number;
    struct process_result result;
};

static int print_help(void)
{
    printf("usage: envrace run [OPTION...] -- COMMAND...\n"
           "       envrace [OPTION...] COMMAND...\n"
           "\n"
           "Record COMMAND, then run the tests or threads in each race again, under orders that\n"
           "confirm it or show what guards it, and report.\n"
           "\n"
           "  --trace FILE           record to FILE (default: $ENVRACE_TRACE, or else trace.bin)\n"
           "  --no-confirm           run nothing again; report from the one recording\n"
           "  --budget SECONDS       time for all reruns together (default: %g)\n"
           "%s"
           "  --help\n"
           "\n"
           "Exit status: 66 races found; else COMMAND's own if it failed; else 3 incomplete\n"
           "recording, or 0. 2 for bad usage.\n",
           DEFAULT_BUDGET_SECONDS, reporting_help);
    return finish_stdout(command_name, STATUS_CLEAN);
}

static bool parse_budget(const char *text, double *budget, struct error *error)
{
    char *unit;
    *budget = strtod(text, &unit);
    bool in_minutes = strcmp(unit, "m") == 0;
    if (unit == text || !isfinite(*budget) || *budget < 0 ||
        (*unit && !in_minutes && strcmp(unit, "s") != 0))
        return error_set(error, "--budget takes a time in seconds, such as 30, 30s or 2m, not '%s'",
                         text);
    *budget *= in_minutes ? 60 : 1;
    return true;
}

/* The trace keeps the ending, so that a later report on it says the same. */
static bool run_to_its_ending(struct run *run, const struct process_request *request,
                              struct error *error)
{
    struct run_ending ending = {ENDING_AWAITED, 0};
    struct error ignored; /* a trace that the command has spoilt is refused when it is read */
    trace_store_ending(run->trace, run->number, ending, &ignored);
    if (!process_run(request, &run->result, error))
        return false;
    ending.kind = process_interrupted() ? ENDING_INTERRUPTED
                  : run->result.signal  ? ENDING_KILLED
                                        : ENDING_EXITED;
    ending.status = (uint16_t)run->result.status;
    trace_store_ending(run->trace, run->number, ending, &ignored);
    return true;
}

static bool record(struct run *run, struct error *error)
{
    struct environment environment = {0};
    environment_copy(&environment, environ);
    environment_unset(&environment, "ENVRACE_TOOL");
    bool ready = preload_arrange(&environment, run->command, run->scratch, error) &&
                 (!run->confirm || inbox_open(&run->inbox, run->scratch, error)) &&
                 (run->number = direction_record(&environment, run->trace, error));
    if (ready && run->confirm)
        environment_set(&environment, "ENVRACE_TOOL", run->inbox.path);
    struct arena arena = {0};
    char *const *command = go_test_arrange(&arena, run->command, &environment, run->scratch);
    struct process_request request = {.arguments = command,
                                      .environment = environment.entries.items,
                                      .watched_fd = run->confirm ? run->inbox.fd : -1,
                                      .on_readable = run->confirm ? inbox_receive : NULL,
                                      .context = &run->inbox};
    bool ran = ready && run_to_its_ending(run, &request, error);
    run->inbox.takes_launches = false;
    environment_free(&environment);
    arena_free(&arena);
    return ran;
}

static void settle(struct run *run, struct recording *recording)
{
    race_list open = {0};
    VEC_EACH (race, recording->races) {
        struct finding finding = describe_race(recording, *race);
        if (!reporting_accepts(run->reporting, &finding))
            VEC_PUSH(open, *race);
    }
    const char *terminal = getenv("TERM");
    struct rerunner runner = {.recording = recording,
                              .inbox = &run->inbox,
                              .scratch = run->scratch,
                              .budget = run->budget,
                              .deadline = rerun_clock() + run->budget,
                              .command_passed = run->result.status == 0,
                              .shows_progress = isatty(STDERR_FILENO) &&
                                                !(terminal && strcmp(terminal, "dumb") == 0)};
    settle_cases(&runner, open.items, open.count);
    VEC_FREE(open);
}

/* The report is still worth having if the trace cannot take these. */
static void store(const struct run *run, struct analysis *analysis, struct report *report)
{
    struct error error;
    const struct recording *recording = analysis_recording(analysis);
    char *rulings = rulings_export(recording);
    bool stored =
        !recording->races.count || trace_store_appendix(run->trace, run->number, APPENDIX_VERDICTS,
                                                        rulings, strlen(rulings), &error);
    if (!stored || !analysis_pack(analysis, &error))
        VEC_PUSH(report->warnings,
                 arena_format(&report->arena, "%s: the verdicts and symbols were not stored: %s",
                              run->trace, error.message));
    free(rulings);
}

static void add_what_the_tool_saw(const struct run *run, const struct recording *recording,
                                  struct report *report)
{
    if (!recording->model->images.count) {
        char *cause = preload_explain_absence(run->command);
        report->blind_spots.count = 0;
        VEC_PUSH(report->blind_spots, arena_text(&report->arena, cause));
        report->runs.items[0].command = run->command[0];
        free(cause);
    }
}

static int analyse(struct run *run, struct error *error)
{
    struct analysis_options options = reporting_analysis_options(run->reporting);
    options.run = run->number;
    struct analysis *analysis = analysis_new(&options);
    int status = STATUS_TROUBLE;
    if (reporting_add_traces(analysis, &(char *){(char *)(uintptr_t)run->trace}, 1, error)) {
        if (run->confirm)
            settle(run, analysis_recording(analysis));
        struct report *report = analysis_report(analysis);
        add_what_the_tool_saw(run, analysis_recording(analysis), report);
        report->command_failed = run->result.status != 0;
        store(run, analysis, report);
        status = reporting_finish(run->reporting, report, stdout, error);
    }
    analysis_free(analysis);
    return status;
}

static int execute(struct run *run)
{
    struct error error = {0};
    int status = STATUS_TROUBLE;
    process_catch_interrupts();
    if (reporting_spares(run->reporting, run->trace, &error) &&
        reporting_prepare(run->reporting, &error) && (run->scratch = scratch_create(&error)) &&
        record(run, &error))
        status = analyse(run, &error);
    if (run->number)
        trace_finish_run(run->trace, run->number);
    inbox_close(&run->inbox);
    scratch_remove(run->scratch);
    if (status == STATUS_TROUBLE)
        return complain(command_name, "%s", error.message);
    if (status == STATUS_RACES)
        return status;
    return run->result.status      ? run->result.status
           : process_interrupted() ? 128 + process_interrupted()
                                   : status;
}

static int parse_and_execute(struct run *run, int argc, char **argv)
{
    static const struct option own[] = {
        {"help", no_argument, NULL, OPTION_HELP},
        {"trace", required_argument, NULL, OPTION_TRACE},
        {"no-confirm", no_argument, NULL, OPTION_NO_CONFIRM},
        {"budget", required_argument, NULL, OPTION_BUDGET},
        {0},
    };
    const struct option *options = reporting_options(run->reporting, own);
    struct error error;
    for (int option; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;) {
        if (option == OPTION_HELP || option == 'h')
            return print_help();
        if (option == '?' || option == ':')
            return complain_of_option(command_name, option, argv);
        if (option == OPTION_TRACE)
            run->trace = optarg;
        else if (option == OPTION_NO_CONFIRM)
            run->confirm = false;
        else if (option == OPTION_BUDGET
                     ? !parse_budget(optarg, &run->budget, &error)
                     : !reporting_take_option(run->reporting, option, optarg, &error))
            return complain(command_name, "%s", error.message);
    }
    if (optind == argc)
        return complain(command_name, "no command to run; try `envrace run -- cargo test`");
    if (reporting_analysis_options(run->reporting).run)
        return complain(command_name, "--run picks a stored run, so it belongs to envrace-report");
    run->command = argv + optind;
    return execute(run);
}

int cmd_run(int argc, char **argv)
{
    struct run run = {.reporting = reporting_new(),
                      .trace = reporting_default_trace(),
                      .budget = DEFAULT_BUDGET_SECONDS,
                      .confirm = true};
    int status = parse_and_execute(&run, argc, argv);
    reporting_free(run.reporting);
    return status;
}
