#include "rerun/quote.h"

#include "rerun/failure_place.h"
#include "rerun/harness.h"
#include "rerun/libtest_output.h"
#include "rerun/secret_reads.h"

/* What stands for MESSAGE if that may hold a secret, in whatever spelling; or NULL. */
static char *stand_in(const struct image *recorded, const struct execution *execution,
                      const char *test, const char *message)
{
    if (!*message || recorded->record->head.flags & IMAGE_VALUES)
        return NULL;
    struct arena arena = {0};
    struct secret_read read = secret_reads_find(&arena, execution);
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

char *quote_failure(const struct image *recorded, const struct rerun *rerun, const char *test,
                    bool *is_withheld)
{
    const struct execution *execution = &rerun->execution;
    bool is_reported = test && rerun_result(rerun, test) == RESULT_FAILED;
    char *lines = is_reported ? rerun_harness_of(recorded)->message(execution->output, test)
                  : test || execution->timed_out ? must_copy("")
                                                 : test_output_message(execution->output, NULL);
    char *instead = stand_in(recorded, execution, test, lines);
    *is_withheld = instead;
    if (instead) {
        free(lines);
        lines = instead;
    }
    if (is_reported || execution->timed_out || (*lines && !execution->status))
        return lines;
    char *message = must_format("%s%s%s %d", lines, *lines ? "\n" : "",
                                execution->signal ? "killed by signal" : "exit status",
                                execution->signal ? execution->signal : execution->status);
    free(lines);
    return message;
}
