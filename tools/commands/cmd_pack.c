#include <inttypes.h>

#include "commands/commands.h"
#include "common/usage.h"
#include "output/inert.h"
#include "steps/reporting.h"

/* An audit names what no report does, such as the lines that start threads. */
static bool pack_for_audits(const struct analysis_options *analysis_options,
                            const struct options *options, struct error *error)
{
    struct analysis *analysis = analysis_new(analysis_options);
    bool packed = reporting_add_traces(analysis, options, error);
    if (packed) {
        audit_free(audit_make(analysis, NULL));
        packed = analysis_store_symbols(analysis, error);
    }
    analysis_free(analysis);
    return packed;
}

static int execute(const struct options *options)
{
    /* The timeline needs the most symbols, so every format works afterwards. */
    struct analysis_options everything = {
        .run = options->run, .build_tools = options->build_tools, .variables = true};
    struct error error = {0};
    int status = STATUS_TROUBLE;
    struct report *report = NULL;
    struct analysis *analysis = analysis_new(&everything);

    if (reporting_add_traces(analysis, options, &error))
        report = analysis_report(analysis);
    if (report && analysis_pack(analysis, &error) &&
        pack_for_audits(&everything, options, &error)) {
        VEC_EACH (warning, report->warnings)
            complain(options->name, "warning: %s", *warning);
        VEC_EACH (run, report->runs)
            printf("packed run %" PRIu32 " of %s: %s\n", run->number,
                   inert_line(&report->arena, run->trace),
                   inert_line(&report->arena, run->command));
        status =
            finish_stdout(options->name, report->warnings.count ? STATUS_INCOMPLETE : STATUS_CLEAN);
    } else {
        complain(options->name, "%s", error.message);
    }
    analysis_free(analysis);
    return status;
}

const struct subcommand cmd_pack = {
    .name = "pack",
    .member = FOR_PACK,
    .operands = TAKES_TRACES,
    .summary = "store symbols in a trace, so that it reports fully on another machine",
    .usage = "[OPTION...] [TRACE...]\n"
             "\n"
             "Store function names and source lines in each trace, so that it reports fully on a "
             "machine\n"
             "without the binaries. `envrace run` does this by itself. The default trace is\n"
             "$ENVRACE_TRACE, or else trace.bin.\n",
    .statuses = "0 packed, 3 packed but some binaries were already gone, 2 bad usage or input.\n",
    .run = execute,
};
