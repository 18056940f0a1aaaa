#include "rerun/hosts/libtest_output.h"

#include <ctype.h>
#include <string.h>

enum {
    LAST_LINES = 6,
    LINES_BEFORE_ERROR = 4
};

static const char *last_occurrence(const char *text, const char *part)
{
    const char *last = NULL;
    for (const char *found = text; (found = strstr(found, part)); found++)
        last = found;
    return last;
}

bool test_output_is_whole(const char *output)
{
    return strstr(output, "\ntest result: ");
}

bool test_output_says_failed(const char *output, const char *test)
{
    /* A test's captured output can hold a child's summary, but the binary's own comes last. */
    const char *result = last_occurrence(output, "\ntest result: ");
    const char *list = last_occurrence(output, "\nfailures:\n");
    char *line = must_format(result ? "\n    %s\n" : "test %s ... FAILED", test);
    bool failed = result
                      ? starts_with(result, "\ntest result: FAILED") && list && strstr(list, line)
                      : strstr(output, line) != NULL;
    free(line);
    return failed;
}

static const char *start_of_last_lines(const char *text, const char *end, int count)
{
    for (int lines = 0; end > text; end--) {
        if (end[-1] == '\n' && *end && ++lines == count)
            break;
    }
    return end;
}

static const char *end_of_message(const char *start)
{
    static const char *const ends[] = {
        "\nstack backtrace:", "\nStack backtrace:", "\nnote: run with", "\n---- ",
        "\nfailures:\n",      "\ntest result: "};
    const char *end = start + strlen(start);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const char *found = strstr(start, ends[i]);
        end = found && found < end ? found : end;
    }
    return end;
}

/* libtest prints the Err that a test returns after the test's own lines, which may explain it. */
static const char *start_of_error(const char *start, const char *end)
{
    const char *error = NULL;
    for (const char *line = start; line < end; line += strcspn(line, "\n") + 1)
        error = starts_with(line, "Error: ") ? line : error;
    return error ? start_of_last_lines(start, error, LINES_BEFORE_ERROR + 1) : NULL;
}

char *test_output_message(const char *output, const char *test)
{
    const char *start = output, *end = output + strlen(output), *cause = NULL;
    if (test) {
        char *heading = must_format("---- %s stdout ----\n", test),
             *thread = must_format("thread '%s'", test);
        const char *section = strstr(output, heading), *own = strstr(output, thread);
        start = section ? section + strlen(heading) : own ? own : end;
        end = end_of_message(start);
        cause = strstr(start, "panicked at ");
        cause = cause && cause < end ? cause : start_of_error(start, end);
        free(heading);
        free(thread);
    } else if (strstr(output, "\nstack backtrace:") && (cause = strstr(output, "panicked at "))) {
        end = end_of_message(cause); /* a program's last lines would only be frames */
    }
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    start = cause ? cause : start_of_last_lines(start, end, LAST_LINES);
    return must_format("%.*s", (int)(end - start), start);
}
