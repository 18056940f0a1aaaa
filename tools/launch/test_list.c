#include "launch/test_list.h"

#include <string.h>

#include "analysis/model/children.h"
#include "launch/environment.h"
#include "launch/sandbox/once.h"
#include "launch/system.h"

enum {
    TIME_LIMIT = 10
};

static bool has_argument(const struct launch *launch, const char *start)
{
    for (char **argument = launch->arguments + 1; *argument; argument++)
        if (starts_with(*argument, start))
            return true;
    return false;
}

/* What the binary lists, given its own arguments after EXTRA; or NULL. The caller frees it. */
static char *ask(const struct launch *launch, const char *scratch, char *extra)
{
    static char list[] = "--list";
    VEC(char *) arguments = {0};
    VEC_PUSH(arguments, launch->arguments[0]);
    VEC_PUSH(arguments, list);
    if (extra)
        VEC_PUSH(arguments, extra);
    for (char **argument = launch->arguments + 1; *argument; argument++)
        VEC_PUSH(arguments, *argument);
    VEC_PUSH(arguments, NULL);

    struct environment environment = {0};
    environment_copy(&environment, launch->environment);
    environment_unset(&environment, system_loader.variable);
    environment_drop_coverage(&environment);
    struct process_request request = {.program = launch->executable,
                                      .arguments = arguments.items,
                                      .environment = environment.entries.items,
                                      .folder = *launch->folder ? launch->folder : NULL,
                                      .quiet = true,
                                      .time_limit = TIME_LIMIT};
    struct process_result result;
    struct error ignored;
    if (sandbox_run_once(request, scratch, NULL, &result, NULL, &ignored) && result.status) {
        free(result.output);
        result.output = NULL;
    }
    environment_free(&environment);
    VEC_FREE(arguments);
    return result.output;
}

/* The next name in the list at *REST, which is cut up; or NULL. */
static char *next_test(char **rest)
{
    static const char ending[] = ": test";
    for (char *line; (line = strsep(rest, "\n"));) {
        char *name_end = strrchr(line, ':');
        if (name_end && strcmp(name_end, ending) == 0) {
            *name_end = '\0';
            return line;
        }
    }
    return NULL;
}

/* False if the ignored tests cannot all be known. */
static bool add_ignored(struct map *names, const struct launch *launch, const char *scratch)
{
    static char ignored[] = "--ignored";
    if (has_argument(launch, ignored) || has_argument(launch, "--include-ignored"))
        return true;
    char *list = ask(launch, scratch, ignored), *rest = list;
    bool is_whole = list && !strstr(list, MASK_GAP);
    for (char *name; is_whole && (name = next_test(&rest));)
        *map_place(names, name, strlen(name)) = names;
    free(list);
    return is_whole;
}

/* A test that LAUNCH was to run and that IMAGE lacks; or NULL, also if the binary cannot say. */
static const char *find_unseen(struct arena *arena, const struct launch *launch,
                               const char *scratch, const struct image *image)
{
    /* A list would replace the log, and --bench lists tests that it does not run. */
    if (!launch->arguments[0] || has_argument(launch, "--logfile") ||
        has_argument(launch, "--bench"))
        return NULL;
    struct map known = {0};
    VEC_EACH (test, image->tests)
        *map_place(&known, (*test)->name, strlen((*test)->name)) = &known;

    char *list = ask(launch, scratch, NULL), *rest = list;
    char *gap = list ? strstr(list, MASK_GAP) : NULL;
    if (gap)
        *gap = '\0'; /* the start of a very long list is sample enough */
    const char *unseen = NULL;
    bool knows_ignored = false;
    for (char *name; !unseen && (name = next_test(&rest));) {
        if (map_get(&known, name, strlen(name)))
            continue;
        if (!knows_ignored && !(knows_ignored = add_ignored(&known, launch, scratch)))
            break;
        if (!map_get(&known, name, strlen(name)))
            unseen = arena_text(arena, name);
    }
    free(list);
    map_free(&known);
    return unseen;
}

static bool has_write(const struct image *image)
{
    VEC_EACH (access, image->accesses)
        if ((*access)->kind == ACCESS_KIND_WRITE)
            return true;
    return false;
}

/* Without a write, names decide nothing. Lost records and a test's exit() are reported apart. */
static bool is_worth_asking(const struct image *image)
{
    return image->host & HOST_LIBTEST && !(image->host & HOST_NEXTEST) && image->exit &&
           image->exit->head.thread == 1 && !image->model->summary.lost &&
           !children_serves_test(image->started_by) && has_write(image);
}

void test_list_check(struct recording *recording, const struct inbox *inbox, const char *scratch)
{
    struct arena *arena = &recording->model->arena;
    VEC_EACH (races, recording->images) {
        const struct image *image = (*races)->image;
        const struct launch *launch = inbox_launch(inbox, image);
        if (!launch || recording_obstacle(recording, image) || !is_worth_asking(image))
            continue;
        const char *unseen = find_unseen(arena, launch, scratch, image);
        if (unseen)
            recording_set_obstacle(
                recording, image,
                arena_format(arena,
                             "lists the test %s, but none was recorded under that name; this Rust "
                             "may name its threads in a new way, which `envrace doctor` would show",
                             unseen));
    }
}
