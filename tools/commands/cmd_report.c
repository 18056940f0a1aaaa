#include "commands/commands.h"
#include "common/usage.h"
#include "steps/reporting.h"

static int execute(const struct options *options)
{
    struct error error = {0};
    struct reporting *reporting = reporting_new(options, &error);
    if (!reporting)
        return complain(options->name, "%s", error.message);
    struct analysis_options analysis_options = reporting_analysis_options(reporting);
    struct analysis *analysis = analysis_new(&analysis_options);
    int status = STATUS_TROUBLE;
    if (reporting_add_traces(analysis, options, &error))
        status = reporting_finish(reporting, analysis_report(analysis),
                                  analysis_recording(analysis), stdout, &error);
    if (status == STATUS_TROUBLE)
        complain(options->name, "%s", error.message);
    analysis_free(analysis);
    reporting_free(reporting);
    return status;
}

const struct subcommand cmd_report = {
    .name = "report",
    .member = FOR_REPORT,
    .operands = TAKES_TRACES,
    .summary = "report on traces that are already recorded; the same as envrace-report",
    .usage =
        "[OPTION...] [TRACE...]\n"
        "\n"
        "Name the races on environment variables in a recording. Runs nothing. Several traces\n"
        "merge into one report; the default is $ENVRACE_TRACE, or else trace.bin.\n"
        "\n"
        "  LD_PRELOAD=$(envrace --library) cargo test\n"
        "  envrace-report trace.bin\n",
    .statuses = "0 clean, 66 races found, 3 incomplete recording or unfinished proof,\n"
                "2 bad usage or input.\n",
    .run = execute,
};
