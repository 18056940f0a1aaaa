#include "fix/solo.h"

#include <string.h>

#include "common/usage.h"
#include "fix/solo_runs.h"

/* By itself a test may do start-up work that another did for it, so the whole binary is the
 * measure.
 */
enum {
    PATIENCE_SECONDS = 3,
    PATIENCE_FACTOR = 4
};

static json_t *object_at(json_t *parent, const char *key)
{
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

static bool is_to_lock(const struct needs *needs, const char *program, const char *test)
{
    VEC_EACH (need, needs->all) {
        if (strcmp((*need)->program, program) == 0 &&
            (need_locks_test(*need, test) || need_may_join_test(*need, test)))
            return true;
    }
    return false;
}

/* Whether there is a test to run. */
static bool ask_about(json_t *request, const struct solos *solos, const struct needs *needs,
                      const struct races *races, const struct suite_run *run)
{
    const char *program = races->image->executable;
    json_t *own = object_at(request, path_base(program));
    json_t *tests = object_at(own, "tests"), *unlocked = object_at(own, "free");
    const json_t *known = json_object_get(solos->endings, path_base(program));
    double seconds = run->binaries ? run->longest_binary : run->seconds;
    object_at(own, "endings");
    json_object_set_new(own, "seconds", json_real(PATIENCE_SECONDS + PATIENCE_FACTOR * seconds));
    VEC_EACH (test, races->image->tests) {
        const char *name = (*test)->name;
        bool passed = test_has_ended(*test) && !suite_run_failed(run, name);
        bool locks = is_to_lock(needs, program, name);
        if (locks && !json_object_get(known, name))
            json_object_set_new(tests, name, json_boolean(passed));
        else if (!locks && passed)
            json_object_set_new(unlocked, name, json_false());
    }
    VEC_EACH (history, races->histories.all) {
        VEC_EACH (use, (*history)->uses) {
            const char *name = (*use)->test->name;
            if (((*use)->leftover || (*use)->set_up) && json_object_get(unlocked, name))
                json_object_set_new(unlocked, name, json_true());
        }
    }
    return json_object_size(tests);
}

static bool run_command(struct enclosure *enclosure, const struct round *round, const char *path,
                        struct error *error)
{
    struct suite_request request = {
        .arguments = enclosure->command, .earlier = &round->run, .enclosure = enclosure};
    struct suite_run run;
    complain("envrace fix", "running the tests that are to be locked one by one");
    setenv(SOLO_VARIABLE, path, true);
    bool ran = suite_run(&request, &run, error);
    unsetenv(SOLO_VARIABLE);
    suite_run_free(&run);
    return ran;
}

static bool find_endings(struct solos *solos, json_t *request, struct enclosure *enclosure,
                         const struct round *round, struct error *error)
{
    char *path = must_format("%s/solo.json", enclosure->scratch);
    bool ran = json_dump_file(request, path, JSON_COMPACT) == 0
                   ? run_command(enclosure, round, path, error)
                   : error_set(error, "cannot write %s", path);
    json_t *answer = json_load_file(path, 0, NULL), *own, *has_to_pass;
    const char *program, *test;
    json_object_foreach(request, program, own)
    {
        const json_t *endings = json_object_get(json_object_get(answer, program), "endings");
        json_object_foreach(json_object_get(own, "tests"), test, has_to_pass)
        {
            json_object_set_new(object_at(solos->endings, program), test,
                                json_integer(json_integer_value(json_object_get(endings, test))));
        }
    }
    json_decref(answer);
    free(path);
    return ran;
}

/* Such a test may well fail alone until it is patched. Its trial shows whether it does then. */
static bool gets_set_up(const struct needs *needs, const char *test)
{
    VEC_EACH (need, needs->all) {
        if ((*need)->declared && need_locks_test(*need, test))
            return true;
    }
    return false;
}

static void rule_out(const struct solos *solos, struct needs *needs, struct need *need)
{
    struct arena *arena = &needs->arena;
    json_t *endings = json_object_get(solos->endings, path_base(need->program)), *known;
    const char *test;
    json_object_foreach(endings, test, known)
    {
        json_int_t ending = json_integer_value(known);
        VEC_EACH (part, need->parts)
            part->needs_company |= ending == SOLO_IN_COMPANY && strcmp(part->test, test) == 0;
        if (ending == SOLO_FINISHED || ending == SOLO_IN_COMPANY ||
            (ending == SOLO_FAILED && gets_set_up(needs, test)))
            continue;
        if (need_locks_test(need, test))
            need_give_up(
                need,
                arena_format(arena,
                             "%s %s without the tests that a lock would keep out, "
                             "so it may wait for one of them",
                             test,
                             ending == SOLO_HUNG     ? "does not finish"
                             : ending == SOLO_FAILED ? "fails"
                                                     : "could not be run"),
                arena_format(arena, "make %s pass when it runs alone; then run `envrace fix` again",
                             test));
        else if (need_may_join_test(need, test))
            need->remedy = REMEDY_OWN_LOCK;
    }
}

bool solos_rule_out(struct solos *solos, struct needs *needs, struct enclosure *enclosure,
                    const struct round *round, struct error *error)
{
    const struct recording *recording = round_record(round).recording;
    json_t *request = json_object();
    bool is_due = false;
    solos->endings = solos->endings ? solos->endings : json_object();
    for (size_t i = 0; recording && i < recording->images.count; i++)
        is_due |= ask_about(request, solos, needs, recording->images.items[i], &round->run);
    bool ran = !is_due || find_endings(solos, request, enclosure, round, error);
    json_decref(request);
    VEC_EACH (need, needs->all)
        rule_out(solos, needs, *need);
    return ran;
}

void solos_rename(struct solos *solos, const char *program, const char *successor)
{
    json_t *endings = json_object_get(solos->endings, path_base(program));
    if (endings)
        json_object_set(solos->endings, path_base(successor), endings);
}

void solos_free(struct solos *solos)
{
    json_decref(solos->endings);
}
