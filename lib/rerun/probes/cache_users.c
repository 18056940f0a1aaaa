/* A value that is read once is filled in each state of each writer, and before the writer runs. */
#include "rerun/blame/blame.h"
#include "rerun/blame/suspicion.h"
#include "rerun/probes/hidden_caches.h"
#include "rerun/probes/probes.h"

/* One call of a Once that reads resources which tests change. */
struct cache {
    const struct touch *first_read;
    touch_list reads; /* one for each resource */
    party_list users; /* the tests that wait for it, or may; its recorded caller first */
    struct map is_user;
};

struct filling {
    const struct cache *cache;
    const struct touch *read;
    const struct touch *write;
    struct verdict *verdict;
};

static void add_user(struct cache *cache, const struct party *test)
{
    if (set_add(&cache->is_user, test))
        VEC_PUSH(cache->users, test);
}

/* Outside a Once, it is the read that has moved from the RECORDED one's test to another. */
static const struct touch *cached_read_in(struct settler *settler, const struct rerun *rerun,
                                          const struct touch *recorded)
{
    const struct history *history = histories_find(&rerun->histories, recorded->name);
    const struct history *known = histories_find(&settler->races->histories, recorded->name);
    bool has_once = access_is_in_once(settler->races->locksets, recorded->access);
    for (size_t i = 0; history && i < history->touches.count; i++) {
        const struct touch *touch = history->touches.items[i];
        const struct access *access = touch->access;
        if (access->op == recorded->access->op && touch->test && touch->test == access->test &&
            (has_once ? access_is_in_once(rerun->locksets, access)
                      : access_signature(access) == access_signature(recorded->access) ||
                            !read_is_recorded(settler, known, access)))
            return touch;
    }
    return NULL;
}

/* ---- Who uses it: only the first caller shows in a trace, but the others wait for that one ----
 */

static void conclude_census(struct settler *settler, const struct experiment *experiment,
                            const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)rerun;
    for (size_t i = 1; i < experiment->schedule.parties.count; i++) {
        if (!outcomes[0].pause.point || !outcome_ran_in_pause(&outcomes[i], &outcomes[0]))
            add_user(experiment->context, settler_test(settler, &outcomes[i]));
    }
}

static void find_users(struct settler *settler, struct cache *cache)
{
    const struct touch *read = cache->first_read;
    const struct party *caller = read->access->test;
    add_user(cache, caller);
    party_list others = {0};
    VEC_EACH (test, settler->image->tests) {
        if (*test != caller)
            VEC_PUSH(others, *test);
    }
    VEC_SORT(others, compare_party_times);
    struct experiment like = {
        .resource = read->name, .is_alone = true, .conclude = conclude_census, .context = cache};
    experiment_list experiments = {0};
    experiments_add_crowds(settler, &experiments, like, caller,
                           step_after(settler->races->locksets, read->access, read->name, false),
                           &others);
    experiments_run(settler, &experiments);
    /* The order of users decides who fills the cache, which must not hang on their times. */
    vec_sort(cache->users.items + 1, cache->users.count - 1, sizeof(struct party *),
             compare_party_names);
}

static void conclude_writer(struct settler *settler, const struct experiment *experiment,
                            const struct rerun *rerun, const struct outcome *outcomes)
{
    struct cache *cache = experiment->context;
    if (cached_read_in(settler, rerun, cache->first_read))
        add_user(cache, settler_test(settler, outcomes));
}

/* Where none can be made to wait, any test may use it. Only a writer is asked, alone. */
static void find_users_in_turn(struct settler *settler, struct cache *cache)
{
    struct experiment like = {.resource = cache->first_read->name,
                              .is_alone = true,
                              .conclude = conclude_writer,
                              .context = cache};
    experiment_list experiments = {0};
    add_user(cache, cache->first_read->test);
    VEC_EACH (test, settler->image->tests) {
        bool writes = false;
        VEC_EACH (read, cache->reads) {
            const struct use *use = settler_use(settler, *test, (*read)->name);
            writes |= use && use->writes;
        }
        if (writes && *test != cache->first_read->test)
            experiments_add_turns(&experiments, like, *test, NULL);
        else
            add_user(cache, *test);
    }
    experiments_run(settler, &experiments);
}

/* ---- Filling it ---- */

static struct witness witness_of(const struct filling *filling, const struct touch *seen)
{
    bool is_recorded = strcmp(seen->test->name, filling->read->test->name) == 0;
    const struct touch *read = is_recorded ? NULL : touch_as_seen(filling->read, seen);
    return (struct witness){filling->write, read ? read : filling->read, false};
}

static void conclude_in_window(struct settler *settler, const struct experiment *experiment,
                               const struct rerun *rerun, const struct outcome *outcomes)
{
    const struct filling *filling = experiment->context;
    const char *resource = filling->verdict->resource;
    const struct touch *seen = cached_read_in(settler, rerun, filling->read);
    filling->verdict->orders_tried++;
    struct suspicion *suspicion = NULL;
    for (size_t i = 0; seen && i < experiment->schedule.parties.count; i++) {
        if (!result_is_failure(outcomes[i].result))
            continue;
        /* A hang or an exit takes innocent tests along, so each is then tried alone. */
        if (!suspicion || !rerun->is_whole)
            suspicion = suspicion_new(settler, &experiment->schedule, rerun);
        suspicion_accuse(suspicion, outcomes[i].scheduled->test, filling->verdict,
                         witness_of(filling, seen), prior_of(settler, rerun, resource));
        /* Hiding its change from the others does not keep it out of what the writer itself stores.
         */
        if (seen->test == outcomes[0].party)
            suspicion_blind(suspicion, rerun, seen->access, false);
    }
}

static void add_in_window(struct settler *settler, struct filling filling, struct step state,
                          experiment_list *experiments)
{
    const struct party *writer = filling.write->test;
    party_list readers = {0};
    VEC_EACH (user, filling.cache->users) {
        if (*user != writer)
            VEC_PUSH(readers, *user);
    }
    struct experiment like = {
        .resource = filling.read->name,
        .description = DESCRIBE_ORDER(settler, "the value of %s was cached while %s had changed it",
                                      filling.read->name, writer->name),
        .is_alone = true,
        .conclude = conclude_in_window,
        .context = arena_copy(&settler->arena, &filling, 1, sizeof filling)};
    experiments_add_crowds(settler, experiments, like, writer, state, &readers);
}

/* The writer has failed after another test filled the cache. See how it fills it itself. */
static void conclude_too_late(struct settler *settler, const struct experiment *experiment,
                              const struct rerun *rerun, const struct outcome *outcomes)
{
    const struct filling *filling = experiment->context;
    const char *resource = filling->verdict->resource;
    const struct touch *seen = cached_read_in(settler, rerun, filling->read);
    const struct party *writer = filling->write->test;
    const struct party *filler = seen ? image_test(settler->image, seen->test->name) : NULL;
    filling->verdict->orders_tried++;
    if (!filler || filler == writer ||
        !result_is_failure(outcomes[experiment->schedule.parties.count - 1].result))
        return;
    struct schedule harmless = {0};
    schedule_add_turn(&harmless, writer);
    schedule_add_turn(&harmless, filler);
    struct rerun *first = settler_run(settler, &harmless, 1, LIMIT_SURE);
    const struct touch *own = first ? cached_read_in(settler, first, filling->read) : NULL;
    if (own && own->test == first->outcomes[0].party) {
        struct suspicion *suspicion = suspicion_new(settler, &experiment->schedule, rerun);
        schedule_append(&suspicion->harmless, &harmless);
        suspicion_accuse(suspicion, writer->name, filling->verdict, witness_of(filling, seen),
                         prior_of(settler, first, resource));
        suspicion_blind(suspicion, first, own->access, false);
    }
    settler_release(settler, first);
    schedule_free(&harmless);
}

static void add_too_late(struct settler *settler, struct filling filling,
                         experiment_list *experiments)
{
    const struct party *writer = filling.write->test;
    struct experiment experiment = {
        .resource = filling.read->name,
        .description = DESCRIBE_ORDER(settler, "the value of %s was cached before %s changed it",
                                      filling.read->name, writer->name),
        .is_alone = true,
        .conclude = conclude_too_late,
        .context = arena_copy(&settler->arena, &filling, 1, sizeof filling)};
    /* Others than the recorded caller may not use it after all, so they all come first. */
    const party_list *users = &filling.cache->users;
    for (size_t i = 0; i < (users->items[0] == writer ? users->count : 1); i++) {
        if (users->items[i] != writer && experiment.schedule.parties.count)
            schedule_add_party(&experiment.schedule, 0, users->items[i]);
        else if (users->items[i] != writer)
            schedule_add_turn(&experiment.schedule, users->items[i]);
    }
    if (!experiment.schedule.parties.count)
        return;
    schedule_add_turn(&experiment.schedule, writer);
    VEC_PUSH(*experiments, experiment);
}

/* The writes by which other tests than USE's set its resource up. */
static uint32_t others_set_ups(const struct use *use)
{
    uint32_t count = 0;
    VEC_EACH (touch, use->history->touches)
        count += touch_is_set_up(*touch) && (*touch)->test != use->test;
    return count;
}

static void add_fillings(struct settler *settler, const struct cache *cache,
                         const struct touch *read, experiment_list *experiments)
{
    const struct history *history = histories_find(&settler->races->histories, read->name);
    struct filling filling = {cache, read, NULL, settler_verdict(settler, RACE_CACHED, history)};
    struct map values = {0};
    VEC_EACH (use, history->uses) {
        bool is_user = map_get_of(&cache->is_user, (*use)->test), is_first = true;
        VEC_EACH (write, (*use)->touches) {
            uint64_t key[] = {(*write)->access->value, is_user ? (uintptr_t)*use : 0};
            if (!touch_changes(*write) || key[0] == history->resting)
                continue;
            filling.write = *write;
            filling.verdict->met_possibly = true;
            if (is_user && is_first)
                add_too_late(settler, filling, experiments);
            is_first = false;
            struct step state =
                settler->races->tests_overlap
                    ? step_after(settler->races->locksets, (*write)->access, read->name, false)
                    : (struct step){.point = POINT_END};
            if (!set_add_key(&values, key, sizeof key) ||
                !(is_user || (*use)->leftover || settler->races->tests_overlap))
                continue;
            add_in_window(settler, filling, state, experiments);
            /* Coming first, it makes any set-up that it asks for. */
            uint32_t set_ups = state.point == POINT_END ? 0 : others_set_ups(*use);
            state.ordinal += set_ups;
            if (set_ups)
                add_in_window(settler, filling, state, experiments);
        }
    }
    map_free(&values);
}

struct caches {
    struct settler *settler;
    VEC(struct cache *) all;
    struct map by_filler;
    struct map listed; /* by filler and resource */
};

static void settle_cache(void *context, size_t index)
{
    struct settler *settler = ((struct caches *)context)->settler;
    struct cache *cache = ((struct caches *)context)->all.items[index];
    if (settler->races->tests_overlap &&
        access_is_in_once(settler->races->locksets, cache->first_read->access))
        find_users(settler, cache);
    else
        find_users_in_turn(settler, cache);
    const char *only = settler->options->only_test;
    const struct party *wanted = only ? image_test(settler->image, only) : NULL;
    experiment_list experiments = {0};
    VEC_EACH (read, cache->reads) {
        if (!only || map_get_of(&cache->is_user, wanted))
            add_fillings(settler, cache, *read, &experiments);
    }
    experiments_run_and_blame(settler, &experiments);
    for (size_t i = 0; settler->stop != RUN_MADE && i < cache->reads.count; i++) {
        const struct history *history =
            histories_find(&settler->races->histories, cache->reads.items[i]->name);
        settler_leave_untried(settler, settler_verdict(settler, RACE_CACHED, history),
                              (struct witness){0}, DOUBT_CACHED);
    }
    VEC_FREE(cache->reads);
    VEC_FREE(cache->users);
    map_free(&cache->is_user);
}

/* FILLER is equal for the reads that fill one cache. */
static void add_read(struct caches *caches, const struct touch *read, uint64_t filler)
{
    struct cache *cache = map_need(&caches->by_filler, &filler, sizeof filler, sizeof *cache);
    if (!cache->first_read) {
        cache->first_read = read;
        VEC_PUSH(caches->all, cache);
    }
    uint64_t key[] = {filler, hash_text(read->name)};
    if (set_add_key(&caches->listed, key, sizeof key))
        VEC_PUSH(cache->reads, (struct touch *)(uintptr_t)read);
}

void probe_caches(struct settler *settler)
{
    struct caches caches = {.settler = settler};
    struct traits *traits = locksets_traits(settler->races->locksets);
    VEC_EACH (race, settler->races->all) {
        if ((*race)->kind != RACE_CACHED || !settler_wants_race(settler, *race))
            continue;
        VEC_EACH (pair, (*race)->pairs)
            add_read(&caches, pair->touch, traits_once_call(traits, pair->touch->access));
    }
    touch_list hidden = hidden_caches_find(settler);
    VEC_EACH (read, hidden)
        add_read(&caches, *read, (uintptr_t)(*read)->access);
    VEC_FREE(hidden);
    tasks_run(settler->tasks, caches.all.count, settle_cache, &caches);
    VEC_FREE(caches.all);
    map_free(&caches.by_filler);
    map_free(&caches.listed);
}
