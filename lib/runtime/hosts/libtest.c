#include "runtime/hosts/libtest.h"

#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/text.h"

enum {
    ADDED_ARGUMENTS = 4
};

static const char take_a_value[] =
    "--skip --test-threads --logfile --format --color -Z --shuffle-seed";
static const char select_tests[] = "--skip* --test-threads* --exact --ignored --include-ignored";
static const char reshape_output[] =
    "--logfile* --format* --color* -q --quiet --nocapture --no-capture --show-output";

void libtest_narrow(const struct plan *plan)
{
    char **given = platform_arguments();
    size_t total = 0, count = 1;
    while (given[total])
        total++;
    char **arguments = platform_map((total + plan->party_count + ADDED_ARGUMENTS) * sizeof *given);
    if (!total || !arguments)
        return;
    arguments[0] = given[0];
    bool runs_ignored = false;
    for (size_t i = 1; i < total && strcmp(given[i], "--") != 0; i++) {
        if (strcmp(given[i], "--list") == 0)
            return;
        runs_ignored |= text_is_one_of(given[i], "--ignored --include-ignored");
        bool keep = given[i][0] == '-' && !text_is_one_of(given[i], select_tests) &&
                    !(plan->flags & PLAN_QUIET && text_is_one_of(given[i], reshape_output));
        bool has_value = text_is_one_of(given[i], take_a_value) && i + 1 < total;
        if (keep)
            arguments[count++] = given[i];
        if (has_value && keep)
            arguments[count++] = given[i + 1];
        i += has_value;
    }

    static char exact[] = "--exact", include_ignored[] = "--include-ignored", threads[32];
    struct text text = text_over(threads, sizeof threads);
    text_add(&text, "--test-threads=");
    /* libtest-mimic would run a lone trial on its main thread. */
    text_add_number(&text, plan->party_count + (plan->harness == HOST_MIMIC));
    arguments[count++] = threads;
    arguments[count++] = exact;
    if (runs_ignored)
        arguments[count++] = include_ignored;
    /* It also takes only one name, so its trials are chosen once it has listed them. */
    for (uint32_t i = 0; plan->harness != HOST_MIMIC && i < plan->party_count; i++)
        arguments[count++] = (char *)(uintptr_t)plan_text(plan, plan_parties(plan)[i].test);
    environment_set_own("ENVRACE_NARROWED", "1");
    platform_execute(runtime.executable, arguments, *platform_environ());
}
