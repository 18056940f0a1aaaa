#include "runtime/hosts/gtest.h"

#include <string.h>

#include "runtime/platform/platform.h"

static const char start_tag[] = "[==========] ";
static const char begin_tag[] = "[ RUN      ] ";
static const char end_tags[][sizeof begin_tag] = {"[       OK ] ", "[  FAILED  ] ",
                                                  "[  SKIPPED ] "};

/* The thread whose next name is that of a test that begins, or 0. */
static _Atomic uint64_t announcer;

enum gtest_sign gtest_read_print(const char *format, va_list arguments, struct text *test)
{
    if (strcmp(format, start_tag) == 0)
        return GTEST_STARTS;
    if (strcmp(format, begin_tag) == 0)
        atomic_store(&announcer, platform_thread_handle());
    for (size_t i = 0; i < COUNT_OF(end_tags); i++) {
        if (strcmp(format, end_tags[i]) == 0)
            return GTEST_ENDS;
    }
    if (strcmp(format, "%s.%s") != 0 || atomic_load(&announcer) != platform_thread_handle())
        return GTEST_NOTHING;
    atomic_store(&announcer, 0);
    va_list names;
    va_copy(names, arguments);
    text_add(test, va_arg(names, const char *));
    text_add(test, ".");
    text_add(test, va_arg(names, const char *));
    va_end(names);
    return GTEST_BEGINS;
}
