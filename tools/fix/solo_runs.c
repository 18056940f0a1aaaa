#include "fix/solo_runs.h"

#include <jansson.h>
#include <string.h>

#include "launch/environment.h"
#include "launch/process.h"
#include "trace/entrance.h"

enum {
    ATTEMPTS = 3, /* a test may fail by chance */
    ENTRANCE_ARGUMENTS = 3
};

struct binary {
    char **entrance; /* the link, the executable and its first argument */
    json_t *request;
    struct environment environment;
};

/* Earlier tests that get no lock may come along, as the lock does not keep those out. */
static enum solo_ending run(const struct binary *binary, const char *test, bool with_all_free)
{
    static const char *const options[] = {"--exact", "--include-ignored", "--test-threads=1"};
    VEC(const char *) arguments = {0};
    for (size_t i = 0; i < ENTRANCE_ARGUMENTS; i++)
        VEC_PUSH(arguments, binary->entrance[i]);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        VEC_PUSH(arguments, options[i]);
    const char *other;
    json_t *leaves;
    json_object_foreach(json_object_get(binary->request, "free"), other, leaves)
    {
        if (strcmp(other, test) < 0 && (with_all_free || json_is_true(leaves)))
            VEC_PUSH(arguments, other);
    }
    VEC_PUSH(arguments, test);
    VEC_PUSH(arguments, NULL);
    struct process_request request = {
        .program = binary->entrance[0],
        .arguments = (char *const *)(uintptr_t)arguments.items,
        .environment = binary->environment.entries.items,
        .time_limit = json_number_value(json_object_get(binary->request, "seconds"))};
    struct process_result result;
    struct error ignored;
    bool ran = process_run(&request, &result, &ignored) && !process_interrupted();
    VEC_FREE(arguments);
    if (!ran)
        return SOLO_NOT_RUN;
    return result.timed_out ? SOLO_HUNG : result.status ? SOLO_FAILED : SOLO_FINISHED;
}

static enum solo_ending try_test(const struct binary *binary, const char *test, bool has_to_pass)
{
    enum solo_ending ending = run(binary, test, false);
    for (int i = 1; i < ATTEMPTS && ending == SOLO_FAILED && has_to_pass; i++) {
        ending = run(binary, test, true);
        if (ending == SOLO_FINISHED)
            return SOLO_IN_COMPANY;
    }
    return ending == SOLO_FAILED && !has_to_pass ? SOLO_FINISHED : ending;
}

void solo_runs_take_over(char **argv)
{
    const char *path = getenv(SOLO_VARIABLE), *test;
    if (!path || !argv[0] || !argv[1] || !argv[2] || strcmp(path_base(argv[0]), ENTRANCE_NAME) != 0)
        return;
    json_t *root = json_load_file(path, 0, NULL), *has_to_pass;
    struct binary binary = {.entrance = argv, .request = json_object_get(root, path_base(argv[1]))};
    json_t *endings = json_object_get(binary.request, "endings");
    environment_copy(&binary.environment, environ);
    environment_unset(&binary.environment, SOLO_VARIABLE);
    process_catch_interrupts();
    json_object_foreach(json_object_get(binary.request, "tests"), test, has_to_pass)
    {
        if (!json_object_get(endings, test))
            json_object_set_new(endings, test,
                                json_integer(try_test(&binary, test, json_is_true(has_to_pass))));
    }
    exit(binary.request && json_dump_file(root, path, JSON_COMPACT) != 0);
}
