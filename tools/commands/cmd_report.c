#include <string.h>

#include "commands/commands.h"
#include "common/usage.h"
#include "steps/report_options.h"

enum {
    OPTION_HELP = REPORTING_OPTION_END,
    OPTION_VERSION
};

static int print_help(const char *command)
{
    printf("usage: %s [OPTION...] [TRACE...]\n"
           "\n"
           "Name the races on environment variables in a recording. Runs nothing. Several traces\n"
           "merge into one report; the default is $ENVRACE_TRACE, or else trace.bin.\n"
           "\n"
           "  LD_PRELOAD=$(envrace --library) cargo test\n"
           "  %s trace.bin\n"
           "\n"
           "%s"
           "  --help, --version\n"
           "\n"
           "Exit status: 0 clean, 66 races found, 3 incomplete recording or unfinished proof,\n"
           "2 bad usage or input.\n",
           command, command, reporting_help);
    return finish_stdout(command, STATUS_CLEAN);
}

static int report_on(const char *command, struct reporting *reporting, char *const *paths,
                     size_t count)
{
    struct error error = {0};
    int status = STATUS_TROUBLE;
    struct analysis_options options = reporting_analysis_options(reporting);
    struct analysis *analysis = analysis_new(&options);

    if (reporting_prepare(reporting, &error) &&
        reporting_add_traces(analysis, paths, count, &error))
        status = reporting_finish(reporting, analysis_report(analysis), stdout, &error);
    if (status == STATUS_TROUBLE)
        complain(command, "%s", error.message);
    analysis_free(analysis);
    return status;
}

static int parse_and_report(struct reporting *reporting, int argc, char **argv)
{
    static const struct option own[] = {
        {"help", no_argument, NULL, OPTION_HELP},
        {"version", no_argument, NULL, OPTION_VERSION},
        {0},
    };
    const char *command = strcmp(argv[0], "report") == 0 ? "envrace report" : "envrace-report";
    const struct option *options = reporting_options(reporting, own);
    struct error error;

    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == OPTION_HELP || option == 'h')
            return print_help(command);
        if (option == OPTION_VERSION)
            return print_version("envrace-report");
        if (option == '?' || option == ':')
            return complain_of_option(command, option, argv);
        if (!reporting_take_option(reporting, option, optarg, &error))
            return complain(command, "%s", error.message);
    }
    return report_on(command, reporting, argv + optind, (size_t)(argc - optind));
}

int cmd_report(int argc, char **argv)
{
    struct reporting *reporting = reporting_new();
    int status = parse_and_report(reporting, argc, argv);
    reporting_free(reporting);
    return status;
}
