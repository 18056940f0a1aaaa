#include <unistd.h>

#include "commands/commands.h"
#include "common/usage.h"
#include "steps/recorded_run.h"
#include "steps/reporting.h"
#include "symbols/symbols.h"

static int audit_stored(struct reporting *reporting, const struct options *options,
                        struct error *error)
{
    struct analysis_options analysis_options = reporting_analysis_options(reporting);
    struct analysis *analysis = analysis_new(&analysis_options);
    int status = STATUS_TROUBLE;
    if (reporting_add_traces(analysis, options, error)) {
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
    struct analysis *analysis = run->ahead->analysis;
    analysis_choose_run(analysis, run->number);
    symbols_set_kept_doctests(analysis_symbols(analysis), run->scratch);
    int status = STATUS_TROUBLE;
    if (reporting_add_trace(analysis, run->trace, error)) {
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
    return status;
}

static int audit_command(struct reporting *reporting, struct recorded_run *run, struct error *error)
{
    struct analysis_options options = reporting_analysis_options(reporting);
    struct look_ahead ahead = {.analysis = analysis_new(&options)};
    run->ahead = &ahead;
    process_catch_interrupts();
    int status =
        recorded_run_record(run, error) ? audit_recorded(reporting, run, error) : STATUS_TROUBLE;
    run->ahead = NULL;
    look_ahead_free(&ahead);
    analysis_free(ahead.analysis);
    recorded_run_finish(run);
    return status;
}

static bool is_program(const char *word)
{
    char *path = path_search(word, getenv("PATH"));
    bool found = path && access(path, X_OK) == 0;
    free(path);
    return found;
}

static bool check_request(const struct reporting *reporting, const struct options *options,
                          struct error *error)
{
    if (options->traces.count && (options->command || is_program(options->traces.items[0])))
        return error_set(error,
                         "a command goes after `--`, as in `envrace audit -- %s ...`; only traces "
                         "come without it",
                         options->traces.items[0]);
    if (options->command && !*options->command)
        return error_set(error, "no command to run; try `envrace audit -- cargo test`");
    if (options->command && options->run)
        return error_set(error, "--run picks a stored run, so it takes no command");
    VEC_EACH (trace, options->traces) {
        if (!reporting_spares(reporting, *trace, error))
            return false;
    }
    return reporting_spares(reporting, options->trace, error);
}

static int execute(const struct options *options)
{
    struct error error = {0};
    struct reporting *reporting = reporting_new_audit(options, &error);
    struct recorded_run run = recorded_run_for(options);
    run.is_audit = true;
    int status = STATUS_TROUBLE;
    if (reporting && check_request(reporting, options, &error))
        status = options->command ? audit_command(reporting, &run, &error)
                                  : audit_stored(reporting, options, &error);
    reporting_free(reporting);
    if (status == STATUS_TROUBLE)
        return complain(options->name, "%s", error.message);
    return recorded_run_status(&run, status);
}

const struct subcommand cmd_audit = {
    .name = "audit",
    .member = FOR_AUDIT,
    .operands = TAKES_TRACES_OR_COMMAND,
    .cargo_form = CARGO_SUBCOMMAND,
    .summary = "list each call that writes the environment, and say which are unsound",
    .usage =
        "[OPTION...] -- COMMAND...\n"
        "       envrace audit [OPTION...] [TRACE...]\n"
        "       cargo envrace audit [OPTION...] test|run ...\n"
        "\n"
        "List each place in your code that writes the environment, the worst first. Runs COMMAND\n"
        "once, or reads stored traces; the default is $ENVRACE_TRACE, or else trace.bin.\n"
        "\n"
        "  unsound   other code can read the environment at the same time, with no lock in common\n"
        "  threaded  other threads were alive, or could be; none is known to read meanwhile\n"
        "  alone     the process had one thread, every time that the call ran\n"
        "  not-run   the call is in the Rust source, and the command never reached it\n",
    .statuses = "66 if a call is unsound; else COMMAND's own if it failed; else 3 if the\n"
                "recording is incomplete, or 0. 2 for bad usage or input.\n",
    .run = execute,
};
