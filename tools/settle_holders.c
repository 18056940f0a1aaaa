#include "settle.h"

/* The accesses of a rerun that one recorded access could be. */
struct twin {
    struct access *access;
    struct twin *next;
};

static bool has_doubtful_hold(struct access *access)
{
    const struct lockset *set = lockset_of(access);
    for (size_t i = 0; i < set->count; i++) {
        if (set->holds[i].lock->sampled && !set->holds[i].certain)
            return access->test;
    }
    return false;
}

/* Equal for the same call of the same test in any run of one binary. */
static uint64_t signature_of(const struct access *access, bool with_name)
{
    uint64_t hash = hash_mix(hash_text(access->test->name), access->record->op);
    if (with_name && access->kind != ACCESS_KIND_CHILD)
        hash = hash_mix(hash, hash_text(access_name(access->record)));
    for (uint32_t i = 0; i < access->depth; i++) {
        const struct module *module =
            image_module(access->thread->image, access->frames[i] - 1, access->seq);
        hash = hash_mix(hash, module ? access->frames[i] - module->record->bias : 0);
    }
    return hash;
}

static struct map index_twins(struct model *model, const struct image *recorded)
{
    struct map twins = {0};
    VEC_EACH (image, model->images) {
        if ((*image)->started_by || strcmp((*image)->executable, recorded->executable) != 0)
            continue;
        VEC_EACH (access, (*image)->accesses) {
            for (int with_name = 0; (*access)->test && with_name < 2; with_name++) {
                uint64_t signature = signature_of(*access, with_name);
                void **place = map_place(&twins, &signature, sizeof signature);
                *place = arena_copy(&model->arena, &(struct twin){*access, *place}, 1,
                                    sizeof(struct twin));
            }
        }
    }
    return twins;
}

/* A loop over whatever is set may meet other names in the rerun. */
static const struct twin *twins_of(const struct map *twins, const struct access *access)
{
    const struct twin *same =
        map_get(twins, &(uint64_t){signature_of(access, true)}, sizeof(uint64_t));
    return same ? same : map_get(twins, &(uint64_t){signature_of(access, false)}, sizeof(uint64_t));
}

static void correct(struct recording *recording, struct access *access, const struct twin *twins)
{
    const struct lockset *set = lockset_of(access);
    for (const struct hold *hold = set->holds; twins && hold < set->holds + set->count; hold++) {
        if (!hold->lock->sampled || hold->certain)
            continue;
        bool always = true, never = true;
        for (const struct twin *twin = twins; twin; twin = twin->next) {
            const struct lockset *seen = lockset_of(twin->access);
            const struct hold *same = NULL;
            for (size_t i = 0; i < seen->count; i++)
                same = seen->holds[i].lock->sampled && seen->holds[i].lock->key == hold->lock->key
                           ? &seen->holds[i]
                           : same;
            /* A reader of a write-held lock was not its owner, whatever it holds when alone. */
            always &= same && same->certain &&
                      !(same->mode == HOLD_SHARED && hold->mode == HOLD_EXCLUSIVE);
            never &= !same;
        }
        if (always || never)
            VEC_PUSH(recording->corrections, (struct correction){access, hold->lock->key, always});
    }
}

static void rerun_alone(struct rerunner *runner, const struct race *race, const party_list *tests,
                        const access_list *doubtful)
{
    for (size_t first = 0; first < tests->count; first += PLAN_MAX_PARTIES) {
        struct schedule schedule = {
            .casting = CAST_BY_TEST, .flags = PLAN_SERIAL, .lead = tests->items[first]};
        for (size_t i = first + 1; i < tests->count && i < first + PLAN_MAX_PARTIES; i++)
            schedule.others[schedule.other_count++] = tests->items[i];
        struct rerun *rerun = rerun_perform(runner, race, &schedule, 1);
        if (!rerun)
            return;
        struct map twins = index_twins(rerun->direction.model, race->image);
        VEC_EACH (access, *doubtful)
            correct(runner->recording, *access, twins_of(&twins, *access));
        map_free(&twins);
        rerun_free(rerun);
    }
}

static void settle_image(struct rerunner *runner, struct race **races, size_t count)
{
    struct map seen = {0};
    party_list tests = {0};
    access_list doubtful = {0};
    for (size_t i = 0; i < count; i++) {
        VEC_EACH (pair, races[i]->pairs) {
            struct access *ends2[] = {pair->access->original, pair->partner->original};
            for (size_t end = 0; end < COUNT_OF(ends2) && !pair->by_thread; end++) {
                void **place = map_place(&seen, &ends2[end], sizeof(struct access *));
                if (*place || !has_doubtful_hold(ends2[end]))
                    continue;
                *place = &seen;
                VEC_PUSH(doubtful, ends2[end]);
                place = map_place(&seen, &ends2[end]->test, sizeof(struct party *));
                if (!*place)
                    VEC_PUSH(tests, ends2[end]->test);
                *place = &seen;
            }
        }
    }
    size_t known = runner->recording->corrections.count;
    rerun_alone(runner, races[0], &tests, &doubtful);
    if (runner->recording->corrections.count > known)
        recording_apply_corrections(runner->recording, races[0]->image);
    VEC_FREE(tests);
    VEC_FREE(doubtful);
    map_free(&seen);
}

void settle_owners(struct rerunner *runner, struct race **races, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && races[end]->image == races[first]->image)
            end++;
        if (image_is_libtest(races[first]->image))
            settle_image(runner, races + first, end - first);
    }
}
