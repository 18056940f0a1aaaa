/* What pytest_plugin.py prints, since pytest's own output has too many shapes. */
#include <string.h>

#include "base/base.h"
#include "rerun/hosts/hosts.h"

static char *failure_heading(const char *test)
{
    return must_format("\nenvrace: failed: %s\n", test);
}

bool pytest_is_whole(const char *output)
{
    return strstr(output, "\nenvrace: end of tests\n");
}

bool pytest_says_failed(const char *output, const char *test)
{
    return output_holds(output, failure_heading(test));
}

char *pytest_message(const char *output, const char *test)
{
    return output_section(output, failure_heading(test), "\nenvrace: end of failure\n");
}
