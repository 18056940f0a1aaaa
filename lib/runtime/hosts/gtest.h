/* GoogleTest prints a tag such as "[ RUN      ] " around each test, and then its name. */
#ifndef ENVRACE_RUNTIME_HOSTS_GTEST_H
#define ENVRACE_RUNTIME_HOSTS_GTEST_H

#include <stdarg.h>

#include "runtime/core/text.h"

/* GoogleTest reads this as it is loaded. */
#define GTEST_FIRST_READ "GTEST_STACK_TRACE_DEPTH"

enum gtest_sign {
    GTEST_NOTHING,
    GTEST_STARTS, /* it has tests to run */
    GTEST_BEGINS,
    GTEST_ENDS
};

/* What a printf of FORMAT means. For GTEST_BEGINS the test's name is added to TEST. ARGUMENTS are
 * not used up. */
enum gtest_sign gtest_read_print(const char *format, va_list arguments, struct text *test);

#endif
