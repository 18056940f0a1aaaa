#include <getopt.h>
#include <stdio.h>

#include "commands/commands.h"
#include "commands/why_text.h"
#include "common/usage.h"
#include "report/reporter.h"
#include "rerun/store.h"
#include "steps/recorded_run.h"
#include "steps/report_options.h"

enum {
    OPTION_HELP = 1000,
    OPTION_TRACE,
    OPTION_SEQUENTIAL
};

static const char command_name[] = "envrace why";

struct why {
    const char *test;
    bool sequential;
    struct recorded_run recorded;
};

static int print_help(void)
{
    printf("usage: envrace why [OPTION...] TEST -- COMMAND...\n"
           "\n"
           "Say whether the environment can explain that TEST is flaky: what it and its children\n"
           "read, who changes that, and what each forced order did.\n"
           "\n"
           "  --trace FILE           record to FILE (default: $ENVRACE_TRACE, or else trace.bin)\n"
           "%s"
           "  --sequential           the suite is meant to run one test at a time\n"
           "  --help\n"
           "\n"
           "Exit status: 66 it can; 0 it cannot; 3 that is not certain; 2 bad usage, or no such "
           "test.\n",
           rerun_help);
    return finish_stdout(command_name, STATUS_CLEAN);
}

static bool ends_with_path(const char *name, const char *end)
{
    size_t length = strlen(name), own = strlen(end);
    return length > own + 1 && strcmp(name + length - own, end) == 0 &&
           strchr(":./", name[length - own - 1]);
}

/* The whole name of the one test that is called WANTED, or whose name ends so. */
static const char *find_test(const struct recording *recording, const char *wanted,
                             struct error *error)
{
    const char *found = NULL, *second = NULL;
    VEC_EACH (races, recording->images) {
        VEC_EACH (test, (*races)->image->tests) {
            const char *name = (*test)->name;
            if (strcmp(name, wanted) == 0)
                return name;
            if (ends_with_path(name, wanted) && (!found || strcmp(found, name) != 0))
                *(found ? &second : &found) = name;
        }
    }
    if (second)
        error_set(error, "%s could be %s or %s; give its whole name", wanted, found, second);
    else if (!found)
        error_set(error, "the command ran no test named %s", wanted);
    return second ? NULL : found;
}

static int explain(struct why *why, struct error *error)
{
    struct analysis *analysis = analysis_new(
        &(struct analysis_options){.run = why->recorded.number, .sequential = why->sequential});
    struct settle_options options = {0};
    int status = STATUS_TROUBLE;
    if (reporting_add_traces(analysis, &(char *){(char *)(uintptr_t)why->recorded.trace}, 1, error))
        options.only_test = find_test(analysis_recording(analysis), why->test, error);
    if (options.only_test) {
        struct recording *recording = analysis_recording(analysis);
        recorded_run_settle(&why->recorded, recording, &options);
        status = why_write(stdout, recording, analysis_report(analysis), &options);

        /* Only a proven failure is kept, for replay: the other verdicts speak of one test alone. */
        VEC_EACH (verdict, recording->verdicts)
            (*verdict)->kind = (*verdict)->failures.count ? (*verdict)->kind : VERDICT_NONE;
        if (!store_verdicts(recording, error))
            complain(command_name, "%s: the verdicts were not stored: %s", why->recorded.trace,
                     error->message);
    }
    VEC_FREE(options.orders);
    analysis_free(analysis);
    return status;
}

static int execute(struct why *why)
{
    struct error error = {0};
    process_catch_interrupts();
    int status =
        recorded_run_record(&why->recorded, &error) ? explain(why, &error) : STATUS_TROUBLE;
    recorded_run_finish(&why->recorded);
    if (status == STATUS_TROUBLE)
        return complain(command_name, "%s", error.message);
    return finish_stdout(command_name,
                         process_interrupted() ? 128 + process_interrupted() : status);
}

int cmd_why(int argc, char **argv)
{
    static const struct option options[] = {
        {"help", no_argument, NULL, OPTION_HELP},
        {"trace", required_argument, NULL, OPTION_TRACE},
        RERUN_OPTIONS,
        {"sequential", no_argument, NULL, OPTION_SEQUENTIAL},
        {0},
    };
    struct why why = {.recorded = {.trace = reporting_default_trace(),
                                   .budget = DEFAULT_BUDGET_SECONDS,
                                   .will_settle = true}};
    struct error error;
    for (int option; (option = next_option_around(argc, argv, options, &why.test)) != -1;) {
        if (option == OPTION_HELP || option == 'h')
            return print_help();
        if (option == OPTION_TRACE)
            why.recorded.trace = optarg;
        else if (option == OPTION_SEQUENTIAL)
            why.sequential = true;
        else if (option < OPTION_BUDGET)
            return complain_of_option(command_name, option, argv);
        else if (!recorded_run_take_option(&why.recorded, option, optarg, &error))
            return complain(command_name, "%s", error.message);
    }
    if (!why.test || optind == argc)
        return complain(
            command_name,
            "needs a test's name and a command, as in `envrace why my_test -- cargo test`");
    why.recorded.command = argv + optind;
    return execute(&why);
}
