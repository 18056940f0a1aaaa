#include "rerun/probes/hidden_caches.h"
#include "rerun/probes/probes.h"
#include "rerun/probes/reversal.h"

/* The accesses of a rerun that one recorded access could be. */
struct twin {
    const struct access *access;
    struct twin *next;
};

/* Whether a lock was held at a test's ACCESS, but perhaps by another. */
static bool has_doubtful_lock(struct locksets *locksets, const struct access *access,
                              bool counts_mutex)
{
    const struct lockset *set = lockset_of(locksets, access);
    for (size_t i = 0; access->test && i < set->count; i++) {
        const struct static_lock *lock = set->holds[i].lock->sampled;
        if (lock && !set->holds[i].certain && (counts_mutex || lock->shape != SHAPE_BYTE))
            return true;
    }
    return false;
}

static uint64_t twin_key(const struct access *access, bool with_name)
{
    return hash_mix(hash_text(access->test->name),
                    with_name ? access_signature(access)
                              : hash_mix(access->op, access_stack_hash(access)));
}

static struct map index_twins(const struct image *image)
{
    struct map twins = {0};
    VEC_EACH (access, image->accesses) {
        for (int with_name = 0; (*access)->test && with_name < 2; with_name++) {
            void **place =
                map_place(&twins, &(uint64_t){twin_key(*access, with_name)}, sizeof(uint64_t));
            *place = arena_copy(&image->model->arena, &(struct twin){*access, *place}, 1,
                                sizeof(struct twin));
        }
    }
    return twins;
}

/* A loop over whatever is set may meet other names in the rerun. */
static const struct twin *twins_of(const struct map *twins, const struct access *access)
{
    const struct twin *same = map_get(twins, &(uint64_t){twin_key(access, true)}, sizeof(uint64_t));
    return same ? same : map_get(twins, &(uint64_t){twin_key(access, false)}, sizeof(uint64_t));
}

static void learn(struct settler *settler, const struct rerun *rerun, const struct access *access,
                  const struct twin *twins)
{
    const struct lockset *set = lockset_of(settler->races->locksets, access);
    for (const struct hold *hold = set->holds; twins && hold < set->holds + set->count; hold++) {
        if (!hold->lock->sampled || hold->certain)
            continue;
        bool always = true, never = true;
        for (const struct twin *twin = twins; twin; twin = twin->next) {
            const struct lockset *seen = lockset_of(rerun->locksets, twin->access);
            const struct hold *same = NULL;
            for (size_t i = 0; i < seen->count; i++) {
                if (seen->holds[i].lock->sampled && seen->holds[i].lock->key == hold->lock->key)
                    same = &seen->holds[i];
            }
            /* A reader of a write-held lock was not its owner, whatever it holds when alone. */
            always &= same && !access_outlives_test(twin->access) &&
                      !(same->mode == HOLD_SHARED && hold->mode == HOLD_EXCLUSIVE);
            never &= !same;
        }
        if (always || never)
            VEC_PUSH(settler->recording->facts,
                     (struct owner_fact){settler->image->id, access->seq, hold->lock->key, always});
    }
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)outcomes;
    if (!rerun->image || rerun->gave_up)
        return;
    hidden_caches_note(settler, rerun);
    struct map twins = index_twins(rerun->image);
    VEC_EACH (access, *(const access_list *)experiment->context) {
        if (image_test(rerun->image, (*access)->test->name))
            learn(settler, rerun, *access, twins_of(&twins, *access));
    }
    map_free(&twins);
}

struct doubts {
    struct map seen; /* the accesses, and their tests */
    access_list accesses;
};

static void add_doubt(struct doubts *doubts, const struct access *access)
{
    if (set_add(&doubts->seen, access))
        VEC_PUSH(doubts->accesses, access);
    set_add(&doubts->seen, access->test);
}

static void gather_from_race(struct settler *settler, const struct race *race,
                             struct doubts *doubts)
{
    VEC_EACH (pair, race->pairs) {
        const struct access *ends[] = {pair->touch->access, pair->partner->access};
        for (size_t end = 0; end < COUNT_OF(ends) && !pair->by_thread; end++) {
            if (has_doubtful_lock(settler->races->locksets, ends[end], true))
                add_doubt(doubts, ends[end]);
        }
    }
}

/* The search learns a mutex in one rerun, but a read-write lock only pair by pair. */
static void gather_from_history(struct settler *settler, const struct history *history,
                                struct doubts *doubts)
{
    VEC_EACH (touch, history->touches) {
        if (has_doubtful_lock(settler->races->locksets, (*touch)->access, false))
            add_doubt(doubts, (*touch)->access);
    }
}

void probe_lock_owners(struct settler *settler)
{
    if (!settler->races->tests_overlap)
        return;
    struct doubts doubts = {0};
    VEC_EACH (race, settler->races->all) {
        if (settler_wants_race(settler, *race) && (*race)->kind != RACE_CACHED)
            gather_from_race(settler, *race, &doubts);
    }
    VEC_EACH (history, settler->races->histories.all) {
        if (settler_wants_history(settler, *history))
            gather_from_history(settler, *history, &doubts);
    }
    struct experiment like = {.resource =
                                  doubts.accesses.count ? doubts.accesses.items[0]->name : NULL,
                              .is_alone = true,
                              .conclude = conclude,
                              .context = &doubts.accesses};
    experiment_list experiments = {0};
    reversal_add(settler, &experiments, like, &doubts.seen);
    experiments_run(settler, &experiments);
    VEC_FREE(doubts.accesses);
    map_free(&doubts.seen);
}
