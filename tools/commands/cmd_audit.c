#include <unistd.h>

#include "commands/commands.h"
#include "common/usage.h"
#include "options/option_table.h"
#include "steps/recorded_run.h"
#include "steps/report_options.h"

enum {
    OPTION_HELP = REPORTING_OPTION_END,
    OPTION_TRACE
};

static const char command_name[] = "envrace audit";

static const char help[] =
    "usage: envrace audit [OPTION...] -- COMMAND...\n"
    "       envrace audit [OPTION...] [TRACE...]\n"
    "       cargo envrace audit [OPTION...] test|run ...\n"
    "\n"
    "List each place in your code that writes the environment, the worst first. Runs COMMAND\n"
    "once, or reads stored traces; the default is $ENVRACE_TRACE, or else trace.bin.\n"
    "\n"
    "  unsound   other code can read the environment at the same time, with no lock in common\n"
    "  threaded  other threads were alive, or could be; none is known to read meanwhile\n"
    "  alone     the process had one thread, every time that the call ran\n"
    "  not-run   the call is in the Rust source, and the command never reached it\n"
    "\n"
    "  --trace FILE           record to FILE (default: $ENVRACE_TRACE, or else trace.bin)\n"
    "  --format FORMAT        text (the default), json, sarif or github\n"
    "  --output FILE          write the audit to FILE; repeat both for several formats\n"
    "  --run N                audit run N of a stored trace, not the latest that ran tests\n"
    "  --verbose              name every variable, caller, test and thread\n"
    "  --color WHEN           auto (the default), always or never\n"
    "  --sequential           the suite is meant to run one test at a time\n"
    "  --source-root FOLDER   where the sources are, if not where the command ran\n"
    "  --help\n"
    "\n"
    "Exit status: 66 if a call is unsound; else COMMAND's own if it failed; else 3 if the\n"
    "recording is incomplete, or 0. 2 for bad usage or input.\n";

static int audit_stored(struct reporting *reporting, char *const *paths, size_t count,
                        struct error *error)
{
    struct analysis_options options = reporting_analysis_options(reporting);
    struct analysis *analysis = analysis_new(&options);
    int status = STATUS_TROUBLE;
    if (reporting_add_traces(analysis, paths, count, error)) {
        struct audit *audit = audit_make(analysis, reporting_source_root(reporting));
        status = reporting_finish_audit(reporting, audit, stdout, error);
        audit_free(audit);
    }
    analysis_free(analysis);
    return status;
}

static int audit_recorded(struct reporting *reporting, const struct recorded_run *run,
                          struct error *error)
{
    struct analysis_options options = reporting_analysis_options(reporting);
    options.run = run->number;
    options.kept_doctests = run->scratch;
    struct analysis *analysis = analysis_new(&options);
    int status = STATUS_TROUBLE;
    if (reporting_add_traces(analysis, &(char *){(char *)(uintptr_t)run->trace}, 1, error)) {
        struct audit *audit = audit_make(analysis, reporting_source_root(reporting));
        struct report *report = audit->report;
        recorded_run_explain_absence(run, analysis_recording(analysis), report);
        struct error cause;
        if (!analysis_store_symbols(analysis, &cause))
            VEC_PUSH(report->warnings,
                     arena_format(&report->arena, "%s: the symbols were not stored: %s", run->trace,
                                  cause.message));
        status = reporting_finish_audit(reporting, audit, stdout, error);
        audit_free(audit);
    }
    analysis_free(analysis);
    return status;
}

static int audit_command(struct reporting *reporting, struct recorded_run *run, struct error *error)
{
    process_catch_interrupts();
    int status =
        recorded_run_record(run, error) ? audit_recorded(reporting, run, error) : STATUS_TROUBLE;
    recorded_run_finish(run);
    return status;
}

/* The words after the first "--", which ends OPTIONS there; or NULL. */
static char **split_off_command(int *argc, char **argv)
{
    for (int at = 1; at < *argc; at += option_table_takes_next(argv[at]) ? 2 : 1) {
        if (strcmp(argv[at], "--") == 0) {
            *argc = at;
            return argv + at + 1;
        }
    }
    return NULL;
}

static bool is_program(const char *word)
{
    char *path = path_search(word, getenv("PATH"));
    bool found = path && access(path, X_OK) == 0;
    free(path);
    return found;
}

static bool check_request(const struct reporting *reporting, const struct recorded_run *run,
                          char *const *traces, size_t count, struct error *error)
{
    if (count && (run->command || is_program(traces[0])))
        return error_set(error,
                         "a command goes after `--`, as in `envrace audit -- %s ...`; only traces "
                         "come without it",
                         traces[0]);
    if (run->command && !*run->command)
        return error_set(error, "no command to run; try `envrace audit -- cargo test`");
    if (run->command && reporting_analysis_options(reporting).run)
        return error_set(error, "--run picks a stored run, so it takes no command");
    for (size_t i = 0; i < count; i++) {
        if (!reporting_spares(reporting, traces[i], error))
            return false;
    }
    return reporting_spares(reporting, run->trace, error);
}

static int parse_and_audit(struct reporting *reporting, int argc, char **argv)
{
    static const struct option own[] = {
        {"help", no_argument, NULL, OPTION_HELP},
        {"trace", required_argument, NULL, OPTION_TRACE},
        {0},
    };
    const struct option *options = reporting_audit_options(reporting, own);
    struct recorded_run run = {.trace = reporting_default_trace(),
                               .is_audit = true,
                               .command = split_off_command(&argc, argv)};
    struct error error = {0};
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == OPTION_HELP || option == 'h') {
            fputs(help, stdout);
            return finish_stdout(command_name, STATUS_CLEAN);
        }
        if (option == '?' || option == ':')
            return complain_of_option(command_name, option, argv);
        if (option == OPTION_TRACE)
            run.trace = optarg;
        else if (!reporting_take_option(reporting, option, optarg, &error))
            return complain(command_name, "%s", error.message);
    }
    size_t count = (size_t)(argc - optind);
    char *only_trace = (char *)(uintptr_t)run.trace;
    int status = STATUS_TROUBLE;
    if (check_request(reporting, &run, argv + optind, count, &error) &&
        reporting_prepare(reporting, &error))
        status = run.command ? audit_command(reporting, &run, &error)
                 : count     ? audit_stored(reporting, argv + optind, count, &error)
                             : audit_stored(reporting, &only_trace, 1, &error);
    if (status == STATUS_TROUBLE)
        return complain(command_name, "%s", error.message);
    return recorded_run_status(&run, status);
}

int cmd_audit(int argc, char **argv)
{
    struct reporting *reporting = reporting_new();
    int status = parse_and_audit(reporting, argc, argv);
    reporting_free(reporting);
    return status;
}

/* No subcommand of cargo's has a dot or a slash in its name, and a trace nearly always has. */
char **cmd_audit_spell_out(int *argc, char **argv)
{
    static char separator[] = "--", cargo[] = "cargo", test[] = "test";
    int first = 1 + option_table_count_leading(*argc - 1, argv + 1);
    bool is_whole = first < *argc && (strcmp(argv[first], "--") == 0 ||
                                      (argv[first][0] != '+' && strpbrk(argv[first], "./")));
    VEC(char *) words = {0};
    for (int at = 0; at <= *argc; at++) {
        if (at == first && !is_whole) {
            VEC_PUSH(words, separator);
            VEC_PUSH(words, cargo);
        }
        if (at == first && at == *argc)
            VEC_PUSH(words, test);
        VEC_PUSH(words, argv[at]);
    }
    *argc = (int)words.count - 1;
    return words.items;
}
