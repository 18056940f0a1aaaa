/* What libtest-mimic prints: "test [kind] name ... FAILED", padded, and later each message. */
#include <string.h>

#include "rerun/hosts/hosts.h"
#include "rerun/hosts/libtest_output.h"

static const char *without_kind(const char *test)
{
    const char *end = *test == '[' ? strstr(test, "] ") : NULL;
    return end ? end + strlen("] ") : test;
}

static const char *past_padded(const char *text, const char *words)
{
    for (; *words && (*text == *words || *text == ' '); text++)
        words += *text == *words;
    return *words ? NULL : text;
}

bool mimic_says_failed(const char *output, const char *test)
{
    static const char start[] = "test ";
    bool is_listed = false;
    for (const char *line = output; (line = strstr(line, start)); line++) {
        const char *end = past_padded(line + strlen(start), test);
        if (end && *end == ' ' && past_padded(end, "... FAILED"))
            return true;
        is_listed |= end && *end == ' ' && past_padded(end, "... ok");
    }
    /* Another trial may have printed into its line. The summary leaves kinds out. */
    return !is_listed && test_output_says_failed(output, without_kind(test));
}

char *mimic_message(const char *output, const char *test)
{
    return output_section(output, must_format("\n---- %s ----\n", without_kind(test)), "\n\n");
}
