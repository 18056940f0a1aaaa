#include <stdio.h>

#include "commands/commands.h"
#include "commands/why_text.h"
#include "common/usage.h"
#include "report/reporter.h"
#include "rerun/store.h"
#include "steps/recorded_run.h"
#include "steps/reporting.h"

struct why {
    const struct options *options;
    struct recorded_run recorded;
};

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
    struct analysis *analysis = analysis_new(&(struct analysis_options){
        .run = why->recorded.number, .sequential = why->options->sequential});
    struct settle_options options = {0};
    int status = STATUS_TROUBLE;
    if (reporting_add_trace(analysis, why->recorded.trace, error))
        options.only_test = find_test(analysis_recording(analysis), why->options->subject, error);
    if (options.only_test) {
        struct recording *recording = analysis_recording(analysis);
        recorded_run_settle(&why->recorded, recording, &options);
        status = why_write(stdout, recording, analysis_report(analysis), &options);

        /* Only a proven failure is kept, for replay: the other verdicts speak of one test alone. */
        VEC_EACH (verdict, recording->verdicts)
            (*verdict)->kind = (*verdict)->failures.count ? (*verdict)->kind : VERDICT_NONE;
        if (!store_verdicts(recording, error))
            complain(why->options->name, "%s: the verdicts were not stored: %s",
                     why->recorded.trace, error->message);
    }
    VEC_FREE(options.orders);
    analysis_free(analysis);
    return status;
}

static int execute(const struct options *options)
{
    if (!options->subject || !options->command)
        return complain(
            options->name,
            "needs a test's name and a command, as in `envrace why my_test -- cargo test`");
    struct why why = {options, recorded_run_for(options)};
    why.recorded.will_settle = true;
    struct error error = {0};
    process_catch_interrupts();
    int status =
        recorded_run_record(&why.recorded, &error) ? explain(&why, &error) : STATUS_TROUBLE;
    recorded_run_finish(&why.recorded);
    if (status == STATUS_TROUBLE)
        return complain(options->name, "%s", error.message);
    return finish_stdout(options->name,
                         process_interrupted() ? 128 + process_interrupted() : status);
}

const struct subcommand cmd_why = {
    .name = "why",
    .member = FOR_WHY,
    .operands = TAKES_SUBJECT_AND_COMMAND,
    .cargo_form = CARGO_TEST,
    .summary = "say whether the environment can explain one test's flakiness",
    .usage =
        "[OPTION...] TEST -- COMMAND...\n"
        "       cargo envrace why [OPTION...] TEST [ARGUMENT...]    for: cargo test ARGUMENT...\n"
        "\n"
        "Say whether the environment can explain that TEST is flaky: what it and its children\n"
        "read, who changes that, and what each forced order did.\n",
    .statuses = "66 it can; 0 it cannot; 3 that is not certain; 2 bad usage, or no such test.\n",
    .run = execute,
};
