#include <inttypes.h>

#include "commands/commands.h"
#include "common/usage.h"
#include "output/inert.h"
#include "steps/report_options.h"

enum {
    OPTION_HELP = 256,
    OPTION_RUN,
    OPTION_BUILD_TOOLS
};

static const char COMMAND[] = "envrace pack";

static const char help[] =
    "usage: envrace pack [OPTION...] [TRACE...]\n"
    "\n"
    "Store function names and source lines in each trace, so that it reports fully on a machine\n"
    "without the binaries. `envrace run` does this by itself. The default trace is\n"
    "$ENVRACE_TRACE, or else trace.bin.\n"
    "\n"
    "  --run N        pack run N, not the latest that ran tests\n"
    "  --build-tools  also store what a report on cargo, rustc and linkers needs\n"
    "  --help\n"
    "\n"
    "Exit status: 0 packed, 3 packed but some binaries were already gone, 2 bad usage or input.\n";

/* An audit names what no report does, such as the lines that start threads. */
static bool pack_for_audits(const struct analysis_options *options, char *const *paths,
                            size_t count, struct error *error)
{
    struct analysis *analysis = analysis_new(options);
    bool packed = reporting_add_traces(analysis, paths, count, error);
    if (packed) {
        audit_free(audit_make(analysis, NULL));
        packed = analysis_store_symbols(analysis, error);
    }
    analysis_free(analysis);
    return packed;
}

static int pack(const struct analysis_options *options, char *const *paths, size_t count)
{
    struct error error = {0};
    int status = STATUS_TROUBLE;
    struct report *report = NULL;
    struct analysis *analysis = analysis_new(options);

    if (reporting_add_traces(analysis, paths, count, &error))
        report = analysis_report(analysis);
    if (report && analysis_pack(analysis, &error) &&
        pack_for_audits(options, paths, count, &error)) {
        VEC_EACH (warning, report->warnings)
            complain(COMMAND, "warning: %s", *warning);
        VEC_EACH (run, report->runs)
            printf("packed run %" PRIu32 " of %s: %s\n", run->number,
                   inert_line(&report->arena, run->trace),
                   inert_line(&report->arena, run->command));
        status = finish_stdout(COMMAND, report->warnings.count ? STATUS_INCOMPLETE : STATUS_CLEAN);
    } else {
        complain(COMMAND, "%s", error.message);
    }
    analysis_free(analysis);
    return status;
}

int cmd_pack(int argc, char **argv)
{
    static const struct option known[] = {
        {"help", no_argument, NULL, OPTION_HELP},
        {"run", required_argument, NULL, OPTION_RUN},
        {"build-tools", no_argument, NULL, OPTION_BUILD_TOOLS},
        {0},
    };
    /* The timeline needs the most symbols, so every format works afterwards. */
    struct analysis_options options = {.variables = true};
    struct error error;

    for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (option == OPTION_HELP || option == 'h') {
            fputs(help, stdout);
            return finish_stdout(COMMAND, STATUS_CLEAN);
        }
        if (option == OPTION_BUILD_TOOLS)
            options.build_tools = true;
        else if (option != OPTION_RUN)
            return complain_of_option(COMMAND, option, argv);
        else if (!reporting_parse_run(optarg, &options.run, &error))
            return complain(COMMAND, "%s", error.message);
    }
    return pack(&options, argv + optind, (size_t)(argc - optind));
}
