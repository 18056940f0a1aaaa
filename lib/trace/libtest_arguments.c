#include "trace/libtest_arguments.h"

#include <string.h>

#include "trace/records.h"
#include "trace/word_list.h"

enum {
    ADDED_ARGUMENTS = 5, /* with the final NULL */
    NUMBER_BYTES = 16
};

static const char take_a_value[] =
    "--skip --test-threads --logfile --format --color -Z --shuffle-seed";
static const char select_tests[] = "--skip* --test-threads* --exact --ignored --include-ignored";
static const char reshape_output[] =
    "--logfile* --format* --color* -q --quiet --nocapture --no-capture --show-output";

size_t libtest_arguments_size(char *const *given, const struct plan *plan)
{
    size_t count = plan->party_count + ADDED_ARGUMENTS;
    while (*given++)
        count++;
    return count * sizeof *given + NUMBER_BYTES;
}

static char *number_before(char *end, uint32_t number)
{
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

bool libtest_arguments(char *const *given, const struct plan *plan, char **arguments)
{
    if (!given[0])
        return false;
    size_t count = 0;
    arguments[count++] = given[0];
    bool runs_ignored = false;
    for (size_t i = 1; given[i] && strcmp(given[i], "--") != 0; i++) {
        if (strcmp(given[i], "--list") == 0)
            return false;
        runs_ignored |= text_is_one_of(given[i], "--ignored --include-ignored");
        bool keep = given[i][0] == '-' && !text_is_one_of(given[i], select_tests) &&
                    !(plan->flags & PLAN_QUIET && text_is_one_of(given[i], reshape_output));
        bool has_value = text_is_one_of(given[i], take_a_value) && given[i + 1];
        if (keep)
            arguments[count++] = given[i];
        if (has_value && keep)
            arguments[count++] = given[i + 1];
        i += has_value;
    }

    static char threads[] = "--test-threads", exact[] = "--exact",
                include_ignored[] = "--include-ignored";
    arguments[count++] = threads;
    /* libtest-mimic would run a lone trial on its main thread. */
    arguments[count++] = number_before((char *)arguments + libtest_arguments_size(given, plan) - 1,
                                       plan->party_count + (plan->harness == HOST_MIMIC));
    arguments[count++] = exact;
    if (runs_ignored)
        arguments[count++] = include_ignored;
    /* libtest-mimic takes only one name, so the library picks its trials once they are listed. */
    for (uint32_t i = 0; plan->harness != HOST_MIMIC && i < plan->party_count; i++)
        arguments[count++] = (char *)(uintptr_t)plan_text(plan, plan_parties(plan)[i].test);
    return true;
}
