#include "rerun/settler.h"

#define NANOSECONDS 1e9
#define LEAST_PATIENCE_SECONDS 0.25
#define STARTING_SECONDS 1.0
#define MOST_CROWDING_SECONDS 4.0

enum {
    SLOWDOWN_ALLOWED = 3,
    CROWDING_FACTOR = 8,
    SURE_FACTOR = 4
};

uint64_t settler_time_before_tests(const struct settler *settler)
{
    const struct image *image = settler->image;
    const struct record_head *first =
        image->tests.count ? image->tests.items[0]->head->span_start : NULL;
    return first && first->time > image->record->head.time ? first->time - image->record->head.time
                                                           : 0;
}

static struct rerun_request request_for(const struct settler *settler,
                                        const struct schedule *schedule, unsigned patience,
                                        enum time_limit limit)
{
    double slowest = (double)schedule->slowest_party / NANOSECONDS;
    double all = (double)(settler_time_before_tests(settler) + schedule->all_parties) / NANOSECONDS;
    double step = patience * (LEAST_PATIENCE_SECONDS + 2 * slowest);
    /* The pauses of one order can each use their time up, but those of many seldom all do. */
    double pauses = schedule->steps.count < 4 ? 2 : 4;
    double run = STARTING_SECONDS + pauses * step + SLOWDOWN_ALLOWED * all;
    run *= limit == LIMIT_SURE && !settler->image->is_endless ? SURE_FACTOR : 1;
    /* The sandbox and other reruns slow a busy test. The runner can put off the end of a rerun when
     * it sees that, but not the end of a step. */
    double crowding = CROWDING_FACTOR * slowest;
    crowding = crowding < MOST_CROWDING_SECONDS ? crowding : MOST_CROWDING_SECONDS;
    return (struct rerun_request){.image = settler->image,
                                  .schedule = schedule,
                                  .patience = (uint64_t)((step + crowding) * NANOSECONDS),
                                  .time_limit = run + pauses * crowding,
                                  .resource = settler->resource,
                                  .workload = settler->workload};
}

static struct rerun *run_once(struct settler *settler, const struct rerun_request *request)
{
    if (settler->stop != RUN_MADE)
        return NULL;
    struct execution execution;
    struct error error;
    enum run_result result = tasks_rerun(settler->tasks, request, &execution, &error);
    if (result != RUN_MADE) {
        settler->stop = result;
        settler->obstacle = error;
        return NULL;
    }
    struct rerun *rerun = must_allocate(1, sizeof *rerun);
    *rerun = (struct rerun){.schedule = request->schedule,
                            .number = ++settler->recording->reruns,
                            .execution = execution,
                            .patience = request->patience,
                            .recorded = settler->races};
    rerun_read(rerun, settler->image);
    return rerun;
}

static struct rerun *run_unforced(void *settler, const struct schedule *schedule, enum world world)
{
    struct rerun_request request = request_for(settler, schedule, 1, LIMIT_SHORT);
    /* A turn that ran out of time would let two tests overlap. */
    request.patience = (uint64_t)(request.time_limit * NANOSECONDS);
    request.world = world;
    return run_once(settler, &request);
}

static void release_unforced(void *settler, struct rerun *rerun)
{
    settler_release(settler, rerun);
}

struct rerun *settler_run(struct settler *settler, const struct schedule *schedule,
                          unsigned patience, enum time_limit limit)
{
    struct rerun_request request = request_for(settler, schedule, patience, limit);
    for (;;) {
        request.world = worlds_choose(&settler->worlds, schedule);
        struct rerun *rerun = run_once(settler, &request);
        if (!rerun)
            return NULL;
        if (worlds_review(&settler->worlds, rerun) && settler->stop == RUN_MADE) {
            precedents_note(&settler->precedents, settler->races, rerun, false);
            return rerun;
        }
        settler_release(settler, rerun);
    }
}

void settler_release(struct settler *settler, struct rerun *rerun)
{
    if (!rerun)
        return;
    rerun_forget(rerun);
    settler->runner->release(settler->runner, &rerun->execution);
    free(rerun);
}

const struct touch *first_write_among(const touch_list *touches)
{
    VEC_EACH (touch, *touches) {
        if ((*touch)->test && touch_changes(*touch))
            return *touch;
    }
    return NULL;
}

const struct touch *first_change_among(const touch_list *touches, const struct history *history)
{
    VEC_EACH (touch, *touches) {
        if ((*touch)->test && touch_changes(*touch) && (*touch)->access->value != history->resting)
            return *touch;
    }
    return NULL;
}

static use_list *uses_of(struct settler *settler, const struct party *test)
{
    return map_need_of(&settler->uses_by_test, test, sizeof(use_list));
}

const use_list *settler_uses(struct settler *settler, const struct party *test)
{
    return uses_of(settler, test);
}

const struct use *settler_use(struct settler *settler, const struct party *test,
                              const char *resource)
{
    VEC_EACH (use, *settler_uses(settler, test)) {
        if (strcmp((*use)->history->name, resource) == 0)
            return *use;
    }
    return NULL;
}

bool settler_test_writes(struct settler *settler, const struct party *test)
{
    VEC_EACH (use, *settler_uses(settler, test)) {
        if ((*use)->writes)
            return true;
    }
    return false;
}

static void forget_races(struct settler *settler)
{
    VEC_EACH (test, settler->image->tests) {
        use_list *uses = map_get_of(&settler->uses_by_test, *test);
        if (uses)
            VEC_FREE(*uses);
    }
    map_free(&settler->uses_by_test);
    map_free(&settler->verdicts);
    map_free(&settler->is_settled);
}

void settler_take_races(struct settler *settler, struct races *races)
{
    forget_races(settler);
    settler->races = races;
    if (!settler->worlds.image)
        settler->worlds = (struct worlds){.image = settler->image,
                                          .tasks = settler->tasks,
                                          .run = run_unforced,
                                          .release = release_unforced,
                                          .context = settler};
    settler->worlds.histories = &races->histories;
    VEC_EACH (history, races->histories.all) {
        VEC_EACH (use, (*history)->uses)
            VEC_PUSH(*uses_of(settler, (*use)->test), *use);
    }
    struct map wanted = {0};
    VEC_EACH (race, races->all) {
        const struct history *history = (*race)->kind == RACE_MEMORY ? NULL : (*race)->history;
        void **is_wanted = map_place_of(&wanted, history);
        if (!*is_wanted && history && settler_wants_race(settler, *race))
            *is_wanted = settler;
        *map_place_of(&settler->is_settled, history) = *is_wanted ? NULL : settler;
    }
    map_free(&wanted);
}

void settler_free(struct settler *settler)
{
    forget_races(settler);
    worlds_free(&settler->worlds);
    VEC_FREE(settler->raised);
    map_free(&settler->dismissals);
    map_free(&settler->explained);
    precedents_free(&settler->precedents);
    map_free(&settler->probed);
    map_free(&settler->depths);
    map_free(&settler->fails_alone);
    map_free(&settler->came_early);
    VEC_FREE(settler->moved_reads);
    arena_free(&settler->arena);
}

struct verdict *settler_verdict(struct settler *settler, enum race_kind kind,
                                const struct history *history)
{
    uintptr_t key[] = {(uintptr_t)history, kind};
    void **place = map_place(&settler->verdicts, key, sizeof key);
    if (!*place) {
        char id[RACE_ID_BYTES];
        race_make_id(settler->races, kind, history->name, NULL, id);
        *place =
            recording_need_verdict(settler->recording, settler->races, kind, history->name, id);
    }
    return *place;
}

void settler_note_depth(struct settler *settler, const struct history *history, unsigned depth)
{
    *map_place(&settler->depths, history->name, strlen(history->name)) = (void *)(uintptr_t)depth;
}

unsigned settler_depth(const struct settler *settler, const struct verdict *verdict)
{
    enum race_kind kind = verdict->race_kind;
    return kind == RACE_VALUE || kind == RACE_INHERIT || kind == RACE_LEAK
               ? (unsigned)(uintptr_t)map_get(&settler->depths, verdict->resource,
                                              strlen(verdict->resource))
               : 0;
}

bool settler_resource_fails(const struct settler *settler, const struct history *history)
{
    uintptr_t key[] = {(uintptr_t)history, RACE_VALUE};
    const struct verdict *verdict = map_get(&settler->verdicts, key, sizeof key);
    return verdict && verdict->failures.count;
}

static bool wants_resource(const struct settler *settler, const char *name)
{
    const char *only = settler->options->only_resource;
    return !only || strcmp(only, name) == 0;
}

bool settler_wants_race(const struct settler *settler, const struct race *race)
{
    const struct settle_options *options = settler->options;
    return wants_resource(settler, race->name) &&
           (!options->wants || options->wants(options->context, race));
}

bool settler_wants_history(const struct settler *settler, const struct history *history)
{
    return wants_resource(settler, history->name) && !map_get_of(&settler->is_settled, history);
}

bool settler_wants_tests(const struct settler *settler, const struct party *one,
                         const struct party *other)
{
    const char *only = settler->options->only_test;
    return !only || (one && strcmp(one->name, only) == 0) ||
           (other && strcmp(other->name, only) == 0);
}

void settler_leave_untried(struct settler *settler, struct verdict *verdict, struct witness witness,
                           enum doubt doubt)
{
    verdict->unfinished |= settler->stop == RUN_OUT_OF_TIME;
    verdict_leave_open(verdict, witness, doubt, settler->obstacle.message);
}
