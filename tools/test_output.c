#include "test_output.h"

#include <ctype.h>
#include <stdio.h>

enum {
    LAST_LINES = 6,
    LONGEST_MESSAGE = 4000,
    SHORTEST_BARE_VALUE = 4, /* a shorter one is told from ordinary text only by its quotes */
    SHORTEST_EMBEDDED_VALUE = 8,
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
    char *line = must_format("\n    %s\n", test);
    bool failed =
        result && starts_with(result, "\ntest result: FAILED") && list && strstr(list, line);
    free(line);
    return failed;
}

static const char *start_of_last_lines(const char *text, const char *end)
{
    for (int lines = 0; end > text; end--) {
        if (end[-1] == '\n' && *end && ++lines == LAST_LINES)
            break;
    }
    return end;
}

static const char *end_of_message(const char *start)
{
    static const char *const ends[] = {"\nstack backtrace:", "\nnote: run with", "\n---- ",
                                       "\nfailures:\n", "\ntest result: "};
    const char *end = start + strlen(start);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const char *found = strstr(start, ends[i]);
        end = found && found < end ? found : end;
    }
    return end;
}

char *test_output_message(const char *output, const char *test)
{
    const char *start = output, *end = output + strlen(output), *panic = NULL;
    if (test) {
        char *heading = must_format("---- %s stdout ----\n", test),
             *thread = must_format("thread '%s'", test);
        const char *section = strstr(output, heading), *own = strstr(output, thread);
        start = section ? section + strlen(heading) : own ? own : end;
        end = end_of_message(start);
        panic = strstr(start, "panicked at ");
        free(heading);
        free(thread);
    }
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    start = panic && panic < end ? panic : start_of_last_lines(start, end);
    /* At a line's end, so that no value is cut in two and so escapes its mask. */
    if (end - start > LONGEST_MESSAGE) {
        for (end = start + LONGEST_MESSAGE; end > start && *end != '\n';)
            end--;
    }
    return must_format("%.*s", (int)(end - start), start);
}

/* How much of TEXT spells VALUE, plainly or with the escapes of Rust's {:?}; 0 if it does not. */
static size_t spelled_length(const char *text, const char *value)
{
    static const char plain[] = "\"'\\\n\r\t", escaped[] = "\"'\\nrt";
    if (starts_with(text, value))
        return strlen(value);
    const char *rest = text;
    for (; *value; value++, rest++) {
        const char *special = strchr(plain, *value);
        if (special && rest[0] == '\\' && rest[1] == escaped[special - plain])
            rest++;
        else if (*rest != *value)
            return 0;
    }
    return (size_t)(rest - text);
}

static bool stands_alone(const char *message, const char *start, size_t length)
{
    char before = *(start > message ? start - 1 : "\n"), after = start[length];
    if (length >= SHORTEST_EMBEDDED_VALUE)
        return true;
    if (length < SHORTEST_BARE_VALUE)
        return (before == '"' && after == '"') || (before == '=' && !isalnum((unsigned char)after));
    /* Not a part of a word, or of a path and line. */
    return !isalnum((unsigned char)before) && !isalnum((unsigned char)after) &&
           !strchr("_/:", before) && !(after && strchr("_/", after));
}

char *test_output_mask(const char *message, const struct secret *secrets, size_t count)
{
    VEC(char) masked = {0};
    for (const char *rest = message; *rest;) {
        size_t longest = 0;
        const char *name = NULL;
        for (size_t i = 0; i < count; i++) {
            size_t length = spelled_length(rest, secrets[i].value);
            if (length > longest && stands_alone(message, rest, length)) {
                longest = length;
                name = secrets[i].name;
            }
        }
        char *piece = name ? must_format("<value of %s>", name) : must_format("%c", *rest);
        for (const char *byte = piece; *byte; byte++)
            VEC_PUSH(masked, *byte);
        free(piece);
        rest += name ? longest : 1;
    }
    VEC_PUSH(masked, '\0');
    return masked.items;
}
