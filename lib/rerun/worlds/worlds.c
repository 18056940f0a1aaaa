#include "rerun/worlds/worlds.h"

#include "rerun/harness.h"
#include "rerun/worlds/harms.h"
#include "rerun/worlds/unforced.h"

/* A program's threads cannot be run in turn, so one run may meet the race with nothing forced. */
enum {
    RUNS_THAT_MAKE_USUAL = 5
};

/* What is known of one test, or of a program that has none. */
struct standing {
    const struct party *test;
    enum world world;                 /* that it needs */
    bool is_known_in[WORLD_OPEN + 1]; /* it has worked there, or has been tried from there on */
    bool is_being_tried;
    size_t runs_alone; /* with nothing forced */
    bool has_passed;
    bool works_nowhere;
    const char *hindrance; /* that it has met in the world that it is given */
    bool is_hindered_unforced;
};

typedef VEC(struct standing *) standing_list;

static struct standing *standing_of(struct worlds *worlds, const char *name)
{
    const struct party *test = name ? image_test(worlds->image, name) : NULL;
    if (!test && rerun_harness_of(worlds->image))
        return NULL;
    struct standing *standing = map_need_of(&worlds->standings, test, sizeof *standing);
    standing->test = test;
    return standing;
}

enum world worlds_choose(struct worlds *worlds, const struct schedule *schedule)
{
    enum world world = worlds->is_all_open ? WORLD_OPEN : WORLD_CLOSED;
    VEC_EACH (party, schedule->parties) {
        const struct standing *standing = standing_of(worlds, party->test);
        world = standing && standing->world > world ? standing->world : world;
    }
    return world;
}

/* ---- Finding a test's world ---- */

/* One that skips itself when it finds no database passes, but never gets to its variables. */
static bool works(const struct worlds *worlds, struct standing *standing, const struct rerun *rerun)
{
    const struct party *test = standing->test;
    bool passed = rerun_result(rerun, test ? test->name : NULL) == RESULT_PASSED;
    standing->has_passed |= passed;
    return passed && (rerun->execution.world == WORLD_OPEN ||
                      unforced_is_repeated(worlds->histories, test, rerun));
}

static size_t *times_done(struct worlds *worlds, const char *path)
{
    return map_need(&worlds->usual_damage, path, strlen(path), sizeof(size_t));
}

/* NULL once no more reruns can be made. */
static struct rerun *run_unforced(struct worlds *worlds, const standing_list *standings,
                                  enum world world, struct schedule *schedule)
{
    party_list tests = {0};
    VEC_EACH (standing, *standings)
        VEC_PUSH(tests, (*standing)->test);
    *schedule = unforced_order(worlds->image, worlds->histories, &tests);
    enum world givers = worlds_choose(worlds, schedule);
    struct rerun *rerun = worlds->run(worlds->context, schedule, givers > world ? givers : world);
    VEC_EACH (standing, *standings) {
        (*standing)->runs_alone += tests.count == 1;
        (*standing)->is_hindered_unforced |=
            tests.count == 1 && rerun && rerun->execution.hindrance.what;
    }
    for (size_t i = 0; rerun && i < rerun->execution.damage.count; i++) {
        const char *path = rerun->execution.damage.items[i].file.path;
        *times_done(worlds, path) += rerun_harness_of(worlds->image) ? RUNS_THAT_MAKE_USUAL : 1;
    }
    VEC_FREE(tests);
    return rerun;
}

/* Try COMPANY in FIRST and then in each more open world, until all of them work. */
static void climb(struct worlds *worlds, standing_list *company, enum world first)
{
    for (int world = (int)first; company->count && world <= WORLD_OPEN; world++) {
        struct schedule schedule;
        struct rerun *rerun = run_unforced(worlds, company, (enum world)world, &schedule);
        size_t left = 0;
        for (size_t i = 0; rerun && i < company->count; i++) {
            struct standing *standing = company->items[i];
            if (!works(worlds, standing, rerun))
                company->items[left++] = standing;
            else if (world > (int)first && standing->world < rerun->execution.world)
                standing->world = rerun->execution.world;
        }
        company->count = left;
        world = rerun ? (int)rerun->execution.world : world;
        worlds->release(worlds->context, rerun);
        schedule_free(&schedule);
    }
    VEC_EACH (standing, *company)
        (*standing)->works_nowhere = true;
}

static void climb_by_company(struct worlds *worlds, standing_list *doubtful, enum world first)
{
    while (doubtful->count) {
        uint64_t wanted = unforced_company(worlds->histories, doubtful->items[0]->test);
        standing_list company = {0};
        size_t left = 0;
        VEC_EACH (standing, *doubtful) {
            if (unforced_company(worlds->histories, (*standing)->test) == wanted)
                VEC_PUSH(company, *standing);
            else
                doubtful->items[left++] = *standing;
        }
        doubtful->count = left;
        climb(worlds, &company, first);
        VEC_FREE(company);
    }
}

static void find_worlds(struct worlds *worlds, const struct rerun *rerun)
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
        if (!works(worlds, standing, rerun))
            VEC_PUSH(doubtful, standing);
    }
    standing_list tried = {0};
    VEC_EACH (standing, doubtful) {
        (*standing)->is_being_tried = true;
        VEC_PUSH(tried, *standing);
    }
    climb_by_company(worlds, &doubtful, world);
    VEC_EACH (standing, tried)
        (*standing)->is_being_tried = false;
    VEC_FREE(tried);
    VEC_FREE(doubtful);
}

/* Another rerun's task may be finding out that a test of this one needs a more open world. */
static void await_standings(struct worlds *worlds, const struct rerun *rerun)
{
    VEC_EACH (party, rerun->schedule->parties) {
        const struct standing *standing = standing_of(worlds, party->test);
        while (standing && standing->is_being_tried)
            tasks_yield(worlds->tasks);
    }
}

/* Such a call may come only in a forced order, and its failure would then be blamed on the race. */
static void open_for_misfit(struct worlds *worlds, const struct rerun *rerun)
{
    name_list doers = doers_of(rerun, rerun->execution.misfit);
    worlds->is_all_open |= rerun->execution.world == WORLD_OPEN;
    VEC_EACH (test, doers) {
        struct standing *standing = standing_of(worlds, *test);
        if (standing)
            standing->world = WORLD_OPEN;
    }
    VEC_FREE(doers);
}

/* ---- Telling what an order leads to from what a test always does ---- */

static bool is_usual(struct worlds *worlds, const struct damage *damage)
{
    return *times_done(worlds, damage->file.path) >= RUNS_THAT_MAKE_USUAL;
}

static void run_alone(struct worlds *worlds, struct standing *standing, enum world world)
{
    struct schedule schedule;
    worlds->release(worlds->context,
                    run_unforced(worlds, &(standing_list){&standing, 1, 1}, world, &schedule));
    schedule_free(&schedule);
}

static void judge_damage(struct worlds *worlds, struct rerun *rerun, const struct damage *damage)
{
    name_list doers = is_usual(worlds, damage) ? (name_list){0} : doers_of(rerun, damage->deed);
    VEC_EACH (test, doers) {
        struct standing *standing = standing_of(worlds, *test);
        while (standing && !is_usual(worlds, damage) &&
               standing->runs_alone <= *times_done(worlds, damage->file.path))
            run_alone(worlds, standing, rerun->execution.world);
    }
    for (size_t i = 0; i < doers.count && !is_usual(worlds, damage); i++)
        rerun_add_harm(rerun, (struct harm){doers.items[i], damage->file});
    VEC_FREE(doers);
}

/* A server is opened to a test only if a plain run of it goes there too. */
static void judge_hindrance(struct worlds *worlds, const struct rerun *rerun)
{
    const struct execution *execution = &rerun->execution;
    name_list doers = doers_of(rerun, execution->hindrance.deed);
    VEC_EACH (test, doers) {
        struct standing *standing = standing_of(worlds, *test);
        if (standing && !standing->runs_alone)
            run_alone(worlds, standing, execution->world);
        if (standing && standing->is_hindered_unforced && execution->world == WORLD_CLOSED)
            standing->world = standing->world == WORLD_CLOSED ? WORLD_NETWORKED : standing->world;
        else if (standing)
            standing->hindrance = arena_text(&worlds->arena, execution->hindrance.what);
    }
    VEC_FREE(doers);
}

bool worlds_review(struct worlds *worlds, struct rerun *rerun)
{
    const struct execution *execution = &rerun->execution;
    if (execution->misfit.time)
        open_for_misfit(worlds, rerun);
    else
        find_worlds(worlds, rerun);
    await_standings(worlds, rerun);
    if (execution->hindrance.what && !execution->misfit.time)
        judge_hindrance(worlds, rerun);
    if (worlds_choose(worlds, rerun->schedule) >
        (execution->misfit.time ? execution->request->world : execution->world))
        return false;
    VEC_EACH (damage, rerun->execution.damage)
        judge_damage(worlds, rerun, damage);
    return true;
}

bool worlds_has_passed(struct worlds *worlds, const char *test)
{
    const struct standing *standing = standing_of(worlds, test);
    return standing && standing->has_passed;
}

const char *worlds_doubt(struct worlds *worlds, const struct party *test)
{
    const struct standing *standing = map_get_of(&worlds->standings, test);
    const char *name = test ? test->name : "the program";
    if (standing && standing->hindrance)
        return arena_format(&worlds->arena, "in a rerun %s %s, which the sandbox does not allow",
                            name, standing->hindrance);
    return standing && standing->works_nowhere && !standing->has_passed
               ? arena_format(&worlds->arena, "%s fails when it is run again with nothing forced",
                              name)
               : NULL;
}

void worlds_free(struct worlds *worlds)
{
    map_free(&worlds->standings);
    map_free(&worlds->usual_damage);
    arena_free(&worlds->arena);
}
