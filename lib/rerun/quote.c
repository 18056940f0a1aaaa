#include "rerun/quote.h"

#include "rerun/harness.h"
#include "rerun/libtest_output.h"

char *quote_failure(const struct image *recorded, const struct rerun *rerun, const char *test)
{
    const struct rerun_harness *harness = rerun_harness_of(recorded);
    const struct execution *execution = &rerun->execution;
    if (test && rerun_result(rerun, test) == RESULT_FAILED)
        return harness->message(execution->output, test);
    if (execution->timed_out)
        return must_copy("");
    char *lines = test ? must_copy("") : test_output_message(execution->output, NULL);
    if (*lines && !execution->status)
        return lines;
    char *message = must_format("%s%s%s %d", lines, *lines ? "\n" : "",
                                execution->signal ? "killed by signal" : "exit status",
                                execution->signal ? execution->signal : execution->status);
    free(lines);
    return message;
}
