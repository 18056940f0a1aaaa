#include "trace/libtest_arguments.h"

#include "check.h"
#include "rerun/schedule.h"

static struct arena texts;

/* The words that run tests `a` and `b` in place of the GIVEN ones, or NULL. */
static const char *rewritten(const char *given, unsigned flags, uint32_t harness)
{
    char *words[16] = {0}, *rest = arena_text(&texts, given);
    for (size_t i = 0; rest; i++)
        words[i] = strsep(&rest, " ");

    struct schedule schedule = {.flags = flags, .group_count = 1};
    VEC_PUSH(schedule.parties, (struct scheduled_party){.test = "a"});
    VEC_PUSH(schedule.parties, (struct scheduled_party){.test = "b"});
    struct plan *plan = schedule_to_plan(&schedule, words[0], 0);
    plan->harness = harness;

    char **arguments = calloc(1, libtest_arguments_size(words, plan));
    REQUIRE(arguments);
    const char *line = libtest_arguments(words, plan, arguments) ? arguments[0] : NULL;
    for (size_t i = 1; line && arguments[i]; i++)
        line = arena_format(&texts, "%s %s", line, arguments[i]);
    free(arguments);
    free(plan);
    schedule_free(&schedule);
    return line;
}

static void the_users_choice_of_tests_gives_way(void)
{
    const char *wanted = "t --test-threads 2 --exact a b";
    CHECK_STR(rewritten("t", 0, 0), wanted);
    CHECK_STR(rewritten("t filter --skip a --exact --test-threads 1", 0, 0), wanted);
    CHECK_STR(rewritten("t --skip=a --test-threads=1 -- --list", 0, 0), wanted);
    CHECK_STR(rewritten("t --ignored", 0, 0), "t --test-threads 2 --exact --include-ignored a b");
}

static void output_keeps_its_shape_unless_the_tool_reads_it(void)
{
    const char *given = "t --format json -Z unstable-options --nocapture";
    CHECK_STR(rewritten(given, 0, 0),
              "t --format json -Z unstable-options --nocapture --test-threads 2 --exact a b");
    CHECK_STR(rewritten(given, PLAN_QUIET, 0),
              "t -Z unstable-options --test-threads 2 --exact a b");
}

static void a_listing_is_left_alone(void)
{
    CHECK_STR(rewritten("t --list --format terse", 0, 0), NULL);
}

static void libtest_mimic_gets_a_spare_thread_and_no_names(void)
{
    CHECK_STR(rewritten("t filter", 0, HOST_MIMIC), "t --test-threads 3 --exact");
}

int main(void)
{
    RUN(the_users_choice_of_tests_gives_way);
    RUN(output_keeps_its_shape_unless_the_tool_reads_it);
    RUN(a_listing_is_left_alone);
    RUN(libtest_mimic_gets_a_spare_thread_and_no_names);
    arena_free(&texts);
    return check_status();
}
