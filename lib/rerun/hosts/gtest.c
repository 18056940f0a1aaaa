/* What GoogleTest prints: a tag and the name before and after each test. */
#include <string.h>

#include "base/base.h"
#include "rerun/hosts/hosts.h"

bool gtest_is_whole(const char *output)
{
    return strstr(output, "\n[  PASSED  ] ");
}

/* Its parameter or its time follows the name, but not in the summary. */
bool gtest_says_failed(const char *output, const char *test)
{
    for (const char *next = ", \n"; *next; next++) {
        if (output_holds(output, must_format("[  FAILED  ] %s%c", test, *next)))
            return true;
    }
    return false;
}

char *gtest_message(const char *output, const char *test)
{
    char *heading = must_format("[ RUN      ] %s\n", test);
    const char *own = strstr(output, heading), *end = own ? strstr(own, "[  FAILED  ] ") : NULL;
    const char *failure = end ? strstr(own, ": Failure\n") : NULL;
    if (!failure || failure > end)
        return output_section(output, heading, "[  FAILED  ] ");
    free(heading);
    while (failure[-1] != '\n')
        failure--;
    return output_section(failure, must_copy(""), "[  FAILED  ] ");
}
