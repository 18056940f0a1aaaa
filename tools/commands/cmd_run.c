#include "commands/commands.h"
#include "common/usage.h"
#include "report/finding.h"
#include "rerun/store.h"
#include "steps/recorded_run.h"
#include "steps/report_options.h"

enum {
    OPTION_HELP = REPORTING_OPTION_END,
    OPTION_TRACE,
    OPTION_NO_CONFIRM
};

static const char command_name[] = "envrace run";

struct run {
    struct reporting *reporting;
    struct recorded_run recorded;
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
           "%s%s"
           "  --help\n"
           "\n"
           "Exit status: 66 races found; else COMMAND's own if it failed; else 3 if the recording\n"
           "is incomplete or a proof unfinished, or 0. 2 for bad usage.\n",
           rerun_help, reporting_help);
    return finish_stdout(command_name, STATUS_CLEAN);
}

struct wanting {
    const struct reporting *reporting;
    const struct recording *recording;
};

static bool is_not_accepted(void *context, const struct race *race)
{
    const struct wanting *wanting = context;
    struct finding finding = describe_race(wanting->recording, race, NULL);
    return !reporting_accepts(wanting->reporting, &finding);
}

static void settle_races(struct run *run, struct recording *recording)
{
    struct settle_options options = {.wants = reporting_may_accept(run->reporting) ? is_not_accepted
                                                                                   : NULL,
                                     .context = &(struct wanting){run->reporting, recording}};
    recorded_run_settle(&run->recorded, recording, &options);
}

/* The report is still worth having if the trace cannot take these. */
static void store(const struct run *run, struct analysis *analysis, struct report *report)
{
    struct error error;
    const struct recording *recording = analysis_recording(analysis);
    bool stored =
        (!recording->is_settled && !recording->races.count && !recording->obstacles.count &&
         !recording->options.sequential && !recording->options.promises.count) ||
        store_verdicts(recording, &error);
    if (!stored || !analysis_pack(analysis, &error))
        VEC_PUSH(report->warnings,
                 arena_format(&report->arena, "%s: the verdicts and symbols were not stored: %s",
                              run->recorded.trace, error.message));
}

static int analyse(struct run *run, struct error *error)
{
    struct analysis_options options = reporting_analysis_options(run->reporting);
    options.run = run->recorded.number;
    struct analysis *analysis = analysis_new(&options);
    int status = STATUS_TROUBLE;
    if (reporting_add_traces(analysis, &(char *){(char *)(uintptr_t)run->recorded.trace}, 1,
                             error)) {
        if (run->recorded.will_settle)
            settle_races(run, analysis_recording(analysis));
        struct report *report = analysis_report(analysis);
        recorded_run_explain_absence(&run->recorded, analysis_recording(analysis), report);
        report->command_failed |= run->recorded.result.status != 0;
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
    if (reporting_spares(run->reporting, run->recorded.trace, &error) &&
        reporting_prepare(run->reporting, &error) && recorded_run_record(&run->recorded, &error))
        status = analyse(run, &error);
    recorded_run_finish(&run->recorded);
    if (status == STATUS_TROUBLE)
        return complain(command_name, "%s", error.message);
    return recorded_run_status(&run->recorded, status);
}

static int parse_and_execute(struct run *run, int argc, char **argv)
{
    static const struct option own[] = {
        {"help", no_argument, NULL, OPTION_HELP},
        {"trace", required_argument, NULL, OPTION_TRACE},
        {"no-confirm", no_argument, NULL, OPTION_NO_CONFIRM},
        RERUN_OPTIONS,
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
            run->recorded.trace = optarg;
        else if (option == OPTION_NO_CONFIRM)
            run->recorded.will_settle = false;
        else if (option >= OPTION_BUDGET
                     ? !recorded_run_take_option(&run->recorded, option, optarg, &error)
                     : !reporting_take_option(run->reporting, option, optarg, &error))
            return complain(command_name, "%s", error.message);
    }
    if (optind == argc)
        return complain(command_name, "no command to run; try `envrace run -- cargo test`");
    if (reporting_analysis_options(run->reporting).run)
        return complain(command_name, "--run picks a stored run, so it belongs to envrace-report");
    run->recorded.command = argv + optind;
    return execute(run);
}

int cmd_run(int argc, char **argv)
{
    struct run run = {.reporting = reporting_new(),
                      .recorded = {.trace = reporting_default_trace(),
                                   .budget = DEFAULT_BUDGET_SECONDS,
                                   .will_settle = true}};
    int status = parse_and_execute(&run, argc, argv);
    reporting_free(run.reporting);
    return status;
}
