#include "launch/test_choice.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "launch/sandbox/once.h"
#include "rerun/hosts/gtest_order.h"
#include "trace/libtest_arguments.h"

#define LISTING_SECONDS 60
#define PLUGIN "envrace_rerun"

static const unsigned char plugin[] = {
#include "pytest_plugin.py.inc"
};

/* ---- GoogleTest ---- */

/* A program that fails to list its tests leaves the file empty, and runs them as it would. */
static void list_tests(const char *program, const struct environment *given, const char *scratch,
                       const char *path)
{
    close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    struct environment environment = {0};
    environment_copy(&environment, given->entries.items);
    environment_unset(&environment, "LD_PRELOAD");
    environment_unset(&environment, "DYLD_INSERT_LIBRARIES");
    char *arguments[] = {must_copy(program), must_copy("--gtest_list_tests"),
                         must_copy("--gtest_filter=*"), must_format("--gtest_output=json:%s", path),
                         NULL};
    struct process_request request = {.arguments = arguments,
                                      .environment = environment.entries.items,
                                      .quiet = true,
                                      .time_limit = LISTING_SECONDS,
                                      .watched_fd = -1};
    struct process_result result = {0};
    struct error ignored;
    sandbox_run_once(request, scratch, path, &result, NULL, &ignored);
    free(result.output);
    for (char **word = arguments; *word; word++)
        free(*word);
    environment_free(&environment);
}

static uint32_t find_seed(const struct environment *environment, const char *scratch,
                          const char *program, const ranked_list *tests)
{
    char *path = must_format("%s/tests-%" PRIx64 ".json", scratch, hash_text(program));
    if (access(path, F_OK) != 0)
        list_tests(program, environment, scratch, path);
    json_t *listing = json_load_file(path, 0, NULL);
    uint32_t seed = gtest_seed_for(listing, tests->items, tests->count);
    json_decref(listing);
    free(path);
    return seed;
}

/* ---- pytest ---- */

static bool finish_file(FILE *file, char *path, struct error *error)
{
    bool failed = !file || ferror(file);
    if ((file && fclose(file)) || failed)
        failed = !error_set(error, "cannot write %s: %s", path, strerror(errno));
    free(path);
    return !failed;
}

static bool write_plugin(const char *folder, struct error *error)
{
    char *path = must_format("%s/" PLUGIN ".py", folder);
    FILE *file = fopen(path, "wb");
    if (file)
        fwrite(plugin, sizeof plugin, 1, file);
    return finish_file(file, path, error);
}

static bool write_order(const char *folder, const struct schedule *schedule,
                        const ranked_list *tests, struct error *error)
{
    char *path = must_format("%s/" PLUGIN ".order", folder);
    FILE *file = fopen(path, "wb");
    for (size_t i = 0; file && i < tests->count; i++)
        fprintf(file, "t%s%c", tests->items[i].name, '\0');
    for (size_t i = 0; file && schedule->flags & PLAN_CONTROL && i < schedule->hidden.count; i++) {
        if (resource_is_variable(schedule->hidden.items[i].resource))
            fprintf(file, "h%s%c", schedule->hidden.items[i].resource, '\0');
    }
    if (file && schedule->flags & PLAN_QUIET)
        fprintf(file, "q%c", '\0');
    return finish_file(file, path, error);
}

static void add_to_list(struct environment *environment, const char *name, char separator,
                        const char *entry)
{
    const char *old = environment_get(environment, name);
    char *list = old && *old ? must_format("%s%c%s", old, separator, entry) : must_copy(entry);
    environment_set(environment, name, list);
    free(list);
}

static bool add_plugin(struct environment *environment, const char *scratch,
                       const struct schedule *schedule, const ranked_list *tests,
                       struct error *error)
{
    char *coverage = must_format("%s/coverage", scratch);
    add_to_list(environment, "PYTHONPATH", ':', scratch);
    add_to_list(environment, "PYTEST_PLUGINS", ',', PLUGIN);
    environment_set(environment, "COVERAGE_FILE", coverage);
    free(coverage);
    return write_plugin(scratch, error) && write_order(scratch, schedule, tests, error);
}

bool test_choice_arrange(struct plan *plan, struct environment *environment, const char *scratch,
                         const struct image *image, const struct schedule *schedule,
                         struct error *error)
{
    if (!image->harness->tests_are_spans)
        return true;
    ranked_list tests = test_order_of(schedule);
    plan->harness = tests.count ? image->harness->host : 0;
    if (plan->harness == HOST_GTEST)
        plan->seed = find_seed(environment, scratch, image->executable, &tests);
    bool ready =
        plan->harness != HOST_PYTEST || add_plugin(environment, scratch, schedule, &tests, error);
    VEC_FREE(tests);
    return ready;
}

char **test_choice_arguments(const struct plan *plan, struct environment *environment,
                             const struct image *image, char *const *given)
{
    if (image->harness->host != HOST_LIBTEST || !*plan_text(plan, plan_parties(plan)[0].test))
        return NULL;
    char **arguments = must_allocate(1, libtest_arguments_size(given, plan));
    if (!libtest_arguments(given, plan, arguments)) {
        free(arguments);
        return NULL;
    }
    environment_set(environment, "ENVRACE_NARROWED", "1");
    return arguments;
}
