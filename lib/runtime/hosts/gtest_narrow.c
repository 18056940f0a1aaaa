#include "runtime/hosts/gtest_narrow.h"

#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/state.h"
#include "runtime/core/text.h"

enum {
    ADDED_ARGUMENTS = 8,
    FLAG_BYTES = 32
};

static char *filter_for(const struct plan *plan)
{
    size_t size = FLAG_BYTES + plan->size;
    char *flag = platform_map(size);
    if (!flag)
        return NULL;
    struct text text = text_over(flag, size);
    text_add(&text, "--gtest_filter=");
    for (uint32_t i = 0; i < plan->party_count; i++) {
        text_add(&text, plan_text(plan, plan_parties(plan)[i].test));
        text_add(&text, ":");
    }
    return flag;
}

/* A later flag overrides an earlier one, and any variable. */
void gtest_narrow(const struct plan *plan)
{
    static char once[] = "--gtest_repeat=1", shuffle[] = "--gtest_shuffle=1",
                in_order[] = "--gtest_shuffle=0",
                no_report[] = "--gtest_output=", no_colour[] = "--gtest_color=no", seed[FLAG_BYTES];
    char **given = platform_arguments();
    size_t count = 0;
    for (; given[count]; count++) {
        if (strcmp(given[count], "--gtest_list_tests") == 0)
            return;
    }
    char **arguments = platform_map((count + ADDED_ARGUMENTS) * sizeof *given);
    char *filter = filter_for(plan);
    if (!count || !arguments || !filter)
        return;
    memcpy(arguments, given, count * sizeof *given);
    struct text text = text_over(seed, sizeof seed);
    text_add(&text, "--gtest_random_seed=");
    text_add_number(&text, plan->seed);
    arguments[count++] = filter;
    arguments[count++] = once;
    arguments[count++] = plan->seed ? shuffle : in_order;
    arguments[count++] = seed;
    if (plan->flags & PLAN_QUIET) {
        arguments[count++] = no_report;
        arguments[count++] = no_colour;
    }
    if (environment_get("GTEST_TOTAL_SHARDS")) {
        environment_set_own("GTEST_TOTAL_SHARDS", "1");
        environment_set_own("GTEST_SHARD_INDEX", "0");
    }
    environment_set_own("ENVRACE_NARROWED", "1");
    platform_execute(runtime.executable, arguments, *platform_environ());
}
