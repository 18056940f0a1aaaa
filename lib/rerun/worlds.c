#include "rerun/worlds.h"

#include "rerun/doers.h"
#include "rerun/harness.h"

/* What is known of one test, or of a program that has none. */
struct standing {
    const struct party *test;
    enum world world;                 /* that it needs */
    bool is_known_in[WORLD_OPEN + 1]; /* it has worked there, or has been tried from there on */
    bool ran_unforced;
    bool has_passed;
};

typedef VEC(struct standing *) standing_list;

static struct standing *standing_of(struct worlds *worlds, const char *name)
{
    const struct party *test = name ? image_test(worlds->image, name) : NULL;
    if (!test && rerun_harness_of(worlds->image))
        return NULL;
    void **place = map_place(&worlds->standings, &test, sizeof(struct party *));
    if (!*place)
        *place = arena_copy(&worlds->arena, &(struct standing){.test = test}, 1,
                            sizeof(struct standing));
    return *place;
}

static void add_once(standing_list *list, struct standing *standing)
{
    VEC_EACH (other, *list) {
        if (*other == standing)
            return;
    }
    VEC_PUSH(*list, standing);
}

enum world worlds_choose(struct worlds *worlds, const struct schedule *schedule)
{
    enum world world = WORLD_CLOSED;
    VEC_EACH (party, schedule->parties) {
        const struct standing *standing = standing_of(worlds, party->test);
        world = standing && standing->world > world ? standing->world : world;
    }
    return world;
}

/* ---- Whether a test works in a world ---- */

static bool names_variable(const struct touch *touch)
{
    const struct access *access = touch->access;
    return access->kind != ACCESS_KIND_CHILD && *access->name && resource_is_variable(touch->name);
}

static bool has_access(const struct rerun *rerun, const char *name, const struct party *test)
{
    const struct resource *resource = rerun->image ? image_resource(rerun->image, name) : NULL;
    for (size_t i = 0; resource && i < resource->accesses.count; i++) {
        const struct party *own = resource->accesses.items[i]->test;
        if (!test || (own && strcmp(own->name, test->name) == 0))
            return true;
    }
    return false;
}

/* One that skips itself when it finds no database passes, but never gets to its variables. */
static bool repeats_accesses(const struct histories *histories, const struct rerun *rerun,
                             const struct party *test)
{
    VEC_EACH (history, histories->all) {
        const struct touch *named = NULL;
        VEC_EACH (touch, (*history)->touches) {
            if ((!test || (*touch)->access->test == test) && names_variable(*touch)) {
                named = *touch;
                break;
            }
        }
        if (named && !has_access(rerun, named->name, test))
            return false;
    }
    return true;
}

static bool works(struct standing *standing, const struct histories *histories,
                  const struct rerun *rerun)
{
    bool passed =
        rerun_result(rerun, standing->test ? standing->test->name : NULL) == RESULT_PASSED;
    standing->has_passed |= passed;
    return passed && (rerun->execution.world == WORLD_OPEN ||
                      repeats_accesses(histories, rerun, standing->test));
}

/* ---- Running with nothing forced ---- */

static int compare_beginnings(const void *left, const void *right)
{
    return COMPARE((*(struct standing *const *)left)->test->began,
                   (*(struct standing *const *)right)->test->began);
}

/* Without those, a test could meet the real HOME or database, which the recording kept from it. */
static void add_earlier_writers(struct worlds *worlds, const struct histories *histories,
                                const struct party *test, standing_list *all)
{
    VEC_EACH (history, histories->all) {
        const struct touch *read = NULL;
        VEC_EACH (use, (*history)->uses)
            read = (*use)->test == test ? (*use)->dependence : read;
        for (size_t i = 0; read && i < (*history)->uses.count; i++) {
            const struct use *use = (*history)->uses.items[i];
            const struct touch *write = use->leftover ? use->leftover : use->set_up;
            if (write && write->access->seq < read->access->seq)
                add_once(all, standing_of(worlds, use->test->name));
        }
    }
}

static struct schedule unforced_order(struct worlds *worlds, const struct histories *histories,
                                      const standing_list *tests)
{
    struct schedule schedule = {0};
    if (!tests->items[0]->test) {
        schedule_add_turn(&schedule, &image_thread(worlds->image, 1)->self);
        return schedule;
    }
    standing_list all = {0};
    VEC_EACH (standing, *tests)
        VEC_PUSH(all, *standing);
    for (size_t i = 0; i < all.count; i++)
        add_earlier_writers(worlds, histories, all.items[i]->test, &all);
    VEC_SORT(all, compare_beginnings);
    VEC_EACH (standing, all)
        schedule_add_turn(&schedule, (*standing)->test);
    VEC_FREE(all);
    return schedule;
}

/* Leave in TESTS those that do not work in WORLD. Returns the world that they got. */
static enum world run_unforced(struct worlds *worlds, const struct histories *histories,
                               standing_list *tests, enum world world, bool is_needed)
{
    struct schedule schedule = unforced_order(worlds, histories, tests);
    enum world others = worlds_choose(worlds, &schedule);
    struct rerun *rerun = worlds->run(worlds->context, &schedule, others > world ? others : world);
    size_t left = 0;
    for (size_t i = 0; rerun && i < tests->count; i++) {
        struct standing *standing = tests->items[i];
        standing->ran_unforced = true;
        if (!works(standing, histories, rerun))
            tests->items[left++] = standing;
        else if (is_needed && standing->world < rerun->execution.world)
            standing->world = rerun->execution.world;
    }
    tests->count = left;
    for (size_t i = 0; rerun && i < rerun->execution.damage.count; i++) {
        const char *path = rerun->execution.damage.items[i].file.path;
        *map_place(&worlds->usual_damage, path, strlen(path)) = worlds;
    }
    world = rerun ? rerun->execution.world : WORLD_OPEN;
    worlds->release(worlds->context, rerun);
    schedule_free(&schedule);
    return world;
}

/* ---- Reviewing a rerun ---- */

static void find_worlds(struct worlds *worlds, const struct histories *histories,
                        const struct rerun *rerun)
{
    enum world world = rerun->execution.world;
    standing_list doubtful = {0};
    for (size_t i = 0; i < rerun->schedule->parties.count; i++) {
        enum result result = rerun->outcomes[i].result;
        struct standing *standing = standing_of(worlds, rerun->outcomes[i].scheduled->test);
        if (!standing || result == RESULT_POISONED)
            continue;
        standing->has_passed |= result == RESULT_PASSED;
        /* A test that did not run waited behind another, unless the process failed at its start. */
        if (standing->is_known_in[world] || (result == RESULT_NOT_RUN && rerun->image))
            continue;
        for (int more_open = (int)world; more_open <= WORLD_OPEN; more_open++)
            standing->is_known_in[more_open] = true;
        if (!works(standing, histories, rerun))
            VEC_PUSH(doubtful, standing);
    }
    for (int next = (int)world; doubtful.count && next <= WORLD_OPEN; next++)
        next = (int)run_unforced(worlds, histories, &doubtful, (enum world)next, next > (int)world);
    VEC_FREE(doubtful);
}

/* Such a call may come only in a forced order, and its failure would then be blamed on the race. */
static void open_for_misfit(struct worlds *worlds, const struct rerun *rerun)
{
    name_list doers = doers_of(rerun, rerun->execution.misfit);
    VEC_EACH (test, doers) {
        struct standing *standing = standing_of(worlds, *test);
        if (standing)
            standing->world = WORLD_OPEN;
    }
    VEC_FREE(doers);
}

static bool is_usual(const struct worlds *worlds, const struct damage *damage)
{
    return map_get(&worlds->usual_damage, damage->file.path, strlen(damage->file.path));
}

static void judge_damage(struct worlds *worlds, const struct histories *histories,
                         struct rerun *rerun)
{
    harm_list harms = {0};
    standing_list untried = {0};
    VEC_EACH (damage, rerun->execution.damage) {
        name_list doers = is_usual(worlds, damage) ? (name_list){0} : doers_of(rerun, damage->deed);
        VEC_EACH (test, doers)
            VEC_PUSH(harms, (struct harm){*test, damage});
        VEC_FREE(doers);
    }
    VEC_EACH (harm, harms) {
        struct standing *standing = standing_of(worlds, harm->test);
        if (standing && !standing->ran_unforced)
            add_once(&untried, standing);
    }
    if (untried.count)
        run_unforced(worlds, histories, &untried, rerun->execution.world, false);
    VEC_EACH (harm, harms) {
        if (!is_usual(worlds, harm->damage))
            rerun_add_harm(rerun, *harm);
    }
    VEC_FREE(untried);
    VEC_FREE(harms);
}

bool worlds_review(struct worlds *worlds, const struct histories *histories, struct rerun *rerun)
{
    if (rerun->execution.misfit.time)
        open_for_misfit(worlds, rerun);
    else
        find_worlds(worlds, histories, rerun);
    if (worlds_choose(worlds, rerun->schedule) > rerun->execution.world)
        return false;
    judge_damage(worlds, histories, rerun);
    return true;
}

bool worlds_all_fail(const struct worlds *worlds, const struct party *test)
{
    const struct standing *standing = map_get(&worlds->standings, &test, sizeof(struct party *));
    return standing && standing->ran_unforced && !standing->has_passed;
}

void worlds_free(struct worlds *worlds)
{
    map_free(&worlds->standings);
    map_free(&worlds->usual_damage);
    arena_free(&worlds->arena);
}
