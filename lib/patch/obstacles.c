#include "patch/obstacles.h"

#include <string.h>

#include "patch/set_up.h"

static bool can_be_set_up(struct workspace *workspace, const struct finding *finding)
{
    struct crate *crate;
    workspace_find_crate(workspace, finding->program, &crate, &(struct error){0});
    return crate && set_up_declared_value(&workspace->sources.arena, crate, finding->variable);
}

/* These concern every race on the resource: a guard that puts it back would do harm. */
static const char *obstacle_on_resource(struct workspace *workspace, const struct finding *finding)
{
    if (finding->kind == RACE_FORK || finding->kind == RACE_DANGLING)
        return "it needs a change to the code itself, and no lock around tests";
    if (finding->kind == RACE_CACHED)
        return "its value is read once and kept for the whole process, which no lock changes";
    for (size_t i = 0; i < finding->failing_test_count; i++) {
        if (finding->failing_tests[i].needs_leftover && !can_be_set_up(workspace, finding))
            return "a test passes only with what another leaves behind, so putting it back would "
                   "break that test";
    }
    return NULL;
}

/* Whether PARTY is a test whose own lock would cover an access, and no stray thread undo that. */
static bool can_be_covered(const struct finding *finding, const char *party, bool *outlives)
{
    for (size_t i = 0; i < finding->member_count; i++) {
        if (finding->members[i].has_stray && strcmp(finding->members[i].party, party) == 0) {
            *outlives = true;
            return false;
        }
    }
    bool shown = false, covered = false;
    for (size_t i = 0; i < finding->access_count; i++) {
        const struct report_access *access = &finding->accesses[i];
        if (strcmp(access->party, party) != 0)
            continue;
        shown = true;
        *outlives |= access->outlives_test;
        covered |= access->test && strcmp(access->test, party) == 0 && !access->outlives_test;
    }
    return covered || !shown;
}

static const struct obstacle outliving_thread = {
    "a thread uses it after its test has ended, when the test holds no lock any more",
    "join the thread before its test ends, or read the value before starting it; then run "
    "`envrace fix` again"};

struct obstacle obstacles_beyond_locks(struct workspace *workspace, const finding_list *findings,
                                       const struct finding *finding)
{
    if (obstacle_on_resource(workspace, finding))
        return (struct obstacle){obstacle_on_resource(workspace, finding), NULL};
    VEC_EACH (other, *findings) {
        bool shares = finding->kind != RACE_MEMORY &&
                      !strcmp((*other)->program, finding->program) &&
                      texts_have(&(*other)->variables, finding->variable);
        if (shares && obstacle_on_resource(workspace, *other))
            return (struct obstacle){obstacle_on_resource(workspace, *other), (*other)->fix};
    }
    size_t covered = 0;
    bool outlives = false;
    for (size_t i = 0; i < finding->parties.count; i++)
        covered += can_be_covered(finding, finding->parties.items[i], &outlives);
    if (covered >= 2)
        return (struct obstacle){0};
    return outlives ? outliving_thread
                    : (struct obstacle){"it is not a race between two tests", NULL};
}

bool obstacles_place_test(const struct workspace *workspace, const struct crate *crate,
                          const char *test, item_list *functions)
{
    item_list found = {0};
    size_t before = functions->count;
    crate_find_test(crate, test, &found);
    VEC_EACH (function, found) {
        if (workspace_holds(workspace, (*function)->file) &&
            workspace_holds(workspace, crate->root->file))
            VEC_PUSH(*functions, *function);
    }
    VEC_FREE(found);
    return functions->count > before;
}

static const char *explain_unplaced(struct arena *arena, struct workspace *workspace,
                                    const struct crate *crate, const char *test)
{
    item_list found = {0};
    crate_find_test(crate, test, &found);
    const char *reason =
        found.count ? arena_format(arena, "%s lies outside the workspace, in %s", test,
                                   workspace_holds(workspace, crate->root->file)
                                       ? found.items[0]->file->path
                                       : crate->root->file->path)
                    : arena_format(arena,
                                   "the function of %s was not found, as when a macro that is "
                                   "exported or another crate's writes it; make it take the other "
                                   "tests' lock in its first line",
                                   test);
    VEC_FREE(found);
    return reason;
}

struct obstacle obstacles_explain(struct arena *arena, struct workspace *workspace,
                                  const finding_list *findings, const struct finding *finding)
{
    struct obstacle obstacle = obstacles_beyond_locks(workspace, findings, finding);
    struct crate *crate;
    struct error error;
    if (obstacle.because)
        return obstacle;
    workspace_find_crate(workspace, finding->program, &crate, &error);
    if (!crate)
        return (struct obstacle){
            arena_format(arena, "cargo did not build %s from a crate of this workspace",
                         path_base(finding->program)),
            NULL};
    const char *reason = NULL;
    item_list functions = {0};
    bool outlives = false;
    for (size_t i = 0; !reason && i < finding->parties.count; i++) {
        const char *party = finding->parties.items[i];
        if (can_be_covered(finding, party, &outlives) &&
            !obstacles_place_test(workspace, crate, party, &functions))
            reason = explain_unplaced(arena, workspace, crate, party);
    }
    VEC_FREE(functions);
    return !reason && outlives ? outliving_thread : (struct obstacle){reason, NULL};
}

struct obstacle obstacles_of_failed_lock(const struct finding *finding, bool did_harm)
{
    const char *because = did_harm ? "the patch did harm, and was taken back"
                                   : "a lock in the first line of each test does not cover it; "
                                     "look in fixtures, set-up code and other threads";
    if (finding->kind == RACE_LEAK)
        return (struct obstacle){because, NULL};
    return (struct obstacle){
        because, is_kernel_resource(finding->variable)
                     ? "move each test that changes it to a file of its own under tests/"
                     : "pass the value in, or move each test that changes it to a file of its own "
                       "under tests/"};
}
