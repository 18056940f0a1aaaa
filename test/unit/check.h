/*
 * Assertions for unit tests. A test is one program: main() calls RUN() on each of its functions
 * and returns check_status(). A failed CHECK goes on; a failed REQUIRE ends the program.
 */
#ifndef ENVRACE_TEST_CHECK_H
#define ENVRACE_TEST_CHECK_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check_true((condition), #condition, __FILE__, __LINE__)
#define CHECK_EQ(actual, expected)                                                                 \
    check_numbers((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define CHECK_STR(actual, expected) check_texts(actual, expected, #actual, __FILE__, __LINE__)
#define CHECK_CONTAINS(text, part) check_contains(text, part, #text, __FILE__, __LINE__)
#define REQUIRE(condition) (CHECK(condition) ? (void)0 : exit(EXIT_FAILURE))
#define RUN(test) (check_current = #test, test())

static _Atomic int check_failures;
static const char *check_current = "main";

static inline void check_begin_failure(const char *file, int line)
{
    check_failures++;
    fprintf(stderr, "%s:%d: %s: ", file, line, check_current);
}

static inline bool check_true(bool holds, const char *source, const char *file, int line)
{
    if (!holds) {
        check_begin_failure(file, line);
        fprintf(stderr, "%s is false\n", source);
    }
    return holds;
}

static inline bool check_numbers(long long actual, long long expected, const char *source,
                                 const char *file, int line)
{
    if (actual != expected) {
        check_begin_failure(file, line);
        fprintf(stderr, "%s is %lld, not %lld\n", source, actual, expected);
    }
    return actual == expected;
}

/* NULL equals only NULL. */
static inline bool check_texts(const char *actual, const char *expected, const char *source,
                               const char *file, int line)
{
    bool equal = actual && expected ? strcmp(actual, expected) == 0 : actual == expected;

    if (!equal) {
        check_begin_failure(file, line);
        fprintf(stderr, "%s is \"%s\", not \"%s\"\n", source, actual ? actual : "(null)",
                expected ? expected : "(null)");
    }
    return equal;
}

static inline bool check_contains(const char *text, const char *part, const char *source,
                                  const char *file, int line)
{
    bool found = text && strstr(text, part);

    if (!found) {
        check_begin_failure(file, line);
        fprintf(stderr, "%s lacks \"%s\": %s\n", source, part, text ? text : "(null)");
    }
    return found;
}

/* Give up for lack of a prerequisite. The runner prints REASON, and counts a failure in CI. */
static inline _Noreturn void check_skip(const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    exit(77);
}

static inline int check_status(void)
{
    return check_failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
