#include "rerun/blame/quote.h"

#include "rerun/blame/failure_place.h"
#include "rerun/harness.h"
#include "rerun/hosts/libtest_output.h"
#include "rerun/mask/secret_reads.h"

/* What stands for MESSAGE if that may hold a secret, in whatever spelling; or NULL. */
static char *stand_in(const struct image *recorded, const struct execution *execution,
                      const char *test, const char *message)
{
    if (!*message || recorded->record->head.flags & IMAGE_VALUES)
        return NULL;
    struct arena arena = {0};
    struct secret_read read = secret_reads_find(&arena, execution, message);
    char *text = NULL;
    if (read.name) {
        /* A program's last lines may be only the end of its panic. */
        const char *panic = test ? NULL : strstr(execution->output, "panicked at ");
        const char *place = failure_place(&arena, recorded, panic ? panic : message);
        text = must_format("%s%s%snot quoted, as %s %s read and may be secret; `envrace replay` "
                           "shows the message",
                           place ? "failed at " : "", place ? place : "", place ? "\n" : "",
                           read.name, read.is_seen ? "was" : "could have been");
    }
    arena_free(&arena);
    return text;
}

/* NULL if only its damage counts against it. */
static char *lines_of(const struct image *recorded, const struct rerun *rerun, const char *test)
{
    const struct execution *execution = &rerun->execution;
    if (!test)
        return rerun->harms.count && !execution->status ? NULL
               : execution->timed_out                   ? must_copy("")
                                      : test_output_message(execution->output, NULL);
    const struct rerun_harness *harness = rerun_harness_of(recorded);
    if (rerun_result(rerun, test) != RESULT_FAILED)
        return must_copy("");
    return harness->says_failed(execution->output, test) ? harness->message(execution->output, test)
                                                         : NULL;
}

struct quote quote_failure(const struct image *recorded, const struct rerun *rerun,
                           const char *test)
{
    const struct execution *execution = &rerun->execution;
    char *lines = lines_of(recorded, rerun, test);
    if (!lines)
        return (struct quote){must_copy(""), false};
    char *instead = stand_in(recorded, execution, test, lines);
    struct quote quote = {instead ? instead : lines, instead != NULL};
    if (instead)
        free(lines);
    if ((test && rerun_result(rerun, test) == RESULT_FAILED) || execution->timed_out ||
        (*quote.text && !execution->status))
        return quote;
    lines = quote.text;
    quote.text = must_format("%s%s%s %d", lines, *lines ? "\n" : "",
                             execution->signal ? "killed by signal" : "exit status",
                             execution->signal ? execution->signal : execution->status);
    free(lines);
    return quote;
}
