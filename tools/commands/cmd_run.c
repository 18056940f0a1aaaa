#include "commands/commands.h"
#include "common/usage.h"
#include "report/findings/finding.h"
#include "rerun/store.h"
#include "steps/recorded_run.h"
#include "steps/reporting.h"

struct run {
    struct reporting *reporting;
    struct recorded_run recorded;
};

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
    if (reporting_add_trace(analysis, run->recorded.trace, error)) {
        if (run->recorded.will_settle)
            settle_races(run, analysis_recording(analysis));
        struct report *report = analysis_report(analysis);
        recorded_run_explain_absence(&run->recorded, analysis_recording(analysis), report);
        report->command_failed |= run->recorded.result.status != 0;
        store(run, analysis, report);
        status =
            reporting_finish(run->reporting, report, analysis_recording(analysis), stdout, error);
    }
    analysis_free(analysis);
    return status;
}

static int execute(const struct options *options)
{
    if (!options->command)
        return complain(options->name, "no command to run; try `envrace run -- cargo test`");
    struct error error = {0};
    struct run run = {reporting_new(options, &error), recorded_run_for(options)};
    run.recorded.will_settle = !options->no_confirm;
    int status = STATUS_TROUBLE;
    process_catch_interrupts();
    if (run.reporting && reporting_spares(run.reporting, options->trace, &error) &&
        recorded_run_record(&run.recorded, &error))
        status = analyse(&run, &error);
    recorded_run_finish(&run.recorded);
    reporting_free(run.reporting);
    if (status == STATUS_TROUBLE)
        return complain(options->name, "%s", error.message);
    return recorded_run_status(&run.recorded, status);
}

const struct subcommand cmd_run = {
    .name = "run",
    .member = FOR_RUN,
    .operands = TAKES_COMMAND,
    .cargo_form = CARGO_SUBCOMMAND,
    .summary = "record a command, run the tests involved again to prove each race, and report",
    .usage = "[OPTION...] -- COMMAND...\n"
             "       envrace [OPTION...] COMMAND...\n"
             "\n"
             "Record COMMAND, then run the tests or threads in each race again, under orders that\n"
             "confirm it or show what guards it, and report.\n",
    .statuses = "66 races found; else COMMAND's own if it failed; else 3 if the recording\n"
                "is incomplete or a proof unfinished, or 0. 2 for bad usage.\n",
    .run = execute,
};
