#include "rerun/recording.h"

#include <stdio.h>

#include "analysis/hosts/libtest_limits.h"
#include "analysis/model/load.h"
#include "analysis/model/names.h"

bool recording_covers(const struct recording *recording, const struct image *image)
{
    return !image->superseded && (recording->options.build_tools || !image_is_tool(image));
}

const char *recording_obstacle(const struct recording *recording, const struct image *image)
{
    return map_get(&recording->obstacles, &image->id, sizeof image->id);
}

void recording_set_obstacle(struct recording *recording, const struct image *image,
                            const char *obstacle)
{
    if (obstacle)
        *map_place(&recording->obstacles, &image->id, sizeof image->id) =
            arena_text(&recording->model->arena, obstacle);
}

const char *recording_promise(const struct recording *recording, const struct image *image)
{
    return map_get(&recording->options.promises, &image->id, sizeof image->id);
}

static struct races *find_races(const struct recording *recording, const struct image *image,
                                const owner_facts *facts)
{
    return races_find(image, facts, &recording->set_ups,
                      recording->options.sequential || recording_promise(recording, image));
}

struct recording *recording_new(struct model *model, const struct recording_options *options)
{
    struct recording *recording = must_allocate(1, sizeof *recording);
    recording->model = model;
    recording->options = *options;
    VEC_EACH (image, model->images) {
        if (recording_covers(recording, *image))
            VEC_PUSH(recording->images, find_races(recording, *image, NULL));
    }
    VEC_EACH (races, recording->images)
        recording_set_obstacle(recording, (*races)->image, libtest_obstacle((*races)->image));
    recording_list_races(recording);
    return recording;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    VEC_EACH (races, recording->images)
        races_free(*races);
    VEC_EACH (races, recording->outdated)
        races_free(*races);
    VEC_EACH (verdict, recording->verdicts)
        verdict_free(*verdict);
    VEC_FREE(recording->images);
    VEC_FREE(recording->outdated);
    VEC_FREE(recording->races);
    VEC_FREE(recording->facts);
    VEC_FREE(recording->set_ups);
    VEC_FREE(recording->verdicts);
    VEC_FREE(recording->screened);
    VEC_FREE(recording->usual_files);
    VEC_FREE(recording->warnings);
    map_free(&recording->verdicts_by_race);
    map_free(&recording->obstacles);
    map_free(&recording->options.promises);
    model_free(recording->model);
    if (recording->trace)
        trace_close(recording->trace);
    free(recording);
}

static struct races **place_of(const struct recording *recording, const struct image *image)
{
    size_t low = 0, high = recording->images.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (recording->images.items[middle]->image == image)
            return &recording->images.items[middle];
        if (recording->images.items[middle]->image->id < image->id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

struct races *recording_races_of(const struct recording *recording, const struct image *image)
{
    struct races **place = image ? place_of(recording, image) : NULL;
    return place ? *place : NULL;
}

/* Six digits can collide, so the resource counts too. */
static uint64_t key_of(const struct image *image, const char *resource, const char *id)
{
    return hash_mix(hash_mix(image->id, hash_text(resource)), hash_text(id));
}

static uint64_t key_of_race(const struct race *race)
{
    return key_of(race->among->image, race->name, race->id);
}

struct verdict *recording_need_verdict(struct recording *recording, const struct races *among,
                                       enum race_kind kind, const char *resource, const char *id)
{
    uint64_t key = key_of(among->image, resource, id);
    void **place = map_place(&recording->verdicts_by_race, &key, sizeof key);
    if (!*place) {
        struct arena *arena = &recording->model->arena;
        struct verdict *verdict = *place = arena_allocate(arena, 1, sizeof *verdict);
        *verdict = (struct verdict){
            .among = among, .race_kind = kind, .resource = arena_text(arena, resource)};
        snprintf(verdict->id, sizeof verdict->id, "%s", id);
        VEC_PUSH(recording->verdicts, verdict);
    }
    return *place;
}

const struct verdict *recording_verdict(const struct recording *recording, const struct race *race)
{
    const struct verdict *verdict =
        map_get(&recording->verdicts_by_race, &(uint64_t){key_of_race(race)}, sizeof(uint64_t));
    return verdict && verdict->kind != VERDICT_NONE ? verdict : NULL;
}

static const char *guard_of(const struct race *race, struct locksets *locksets)
{
    const struct pair *pair = &race->pairs.items[0];
    struct exclusion_result locks = locksets_exclude(lockset_of(locksets, pair->touch->access),
                                                     lockset_of(locksets, pair->partner->access),
                                                     race->kind == RACE_MEMORY, pair->by_thread);
    const struct lock *lock = locks.lock ? locks.lock : pair->status.lock;
    return lock && lock->name ? names_lock(race->among->image, lock->name) : "a lock";
}

static bool has_found_set_up(const struct race *race, const struct races *anew)
{
    const struct history *history = histories_find(&anew->histories, race->name);
    return race->kind != RACE_MEMORY && history && history->found_set_up_writes;
}

/* A race may live on under another id: a memory race is named after its first racing read, and any
 * other after its first write that is no set-up. */
static bool lives_on(const struct race *race, const struct races *anew)
{
    const struct frame *site = names_site(race->pairs.items[0].touch->access);
    VEC_EACH (fresh, anew->all) {
        if (key_of_race(*fresh) == key_of_race(race) ||
            ((*fresh)->kind == race->kind && strcmp((*fresh)->name, race->name) == 0 &&
             has_found_set_up(race, anew)) ||
            (race->kind == RACE_MEMORY && (*fresh)->kind == RACE_MEMORY &&
             names_site((*fresh)->pairs.items[0].touch->access) == site))
            return true;
    }
    return false;
}

struct races *recording_apply_facts(struct recording *recording, const struct image *image)
{
    struct races **place = place_of(recording, image), *old = *place;
    *place = find_races(recording, image, &recording->facts);
    VEC_PUSH(recording->outdated, old);
    size_t gone = 0;
    VEC_EACH (each, old->all) {
        struct race *race = *each;
        if (lives_on(race, *place))
            continue;
        old->all.items[gone++] = race;
        struct verdict *verdict =
            recording_need_verdict(recording, *place, race->kind, race->name, race->id);
        verdict->kind = VERDICT_GUARDED;
        verdict->guard =
            has_found_set_up(race, *place) ? GUARD_SET_UP : guard_of(race, (*place)->locksets);
    }
    old->all.count = gone;
    return *place;
}

static struct race *race_of_witnesses(struct recording *recording, const struct verdict *verdict)
{
    pair_list pairs = {0};
    VEC_EACH (witness, verdict->witnesses)
        VEC_PUSH(pairs, (struct pair){.touch = witness->other,
                                      .partner = witness->write,
                                      .status = {verdict->doubt ? PAIR_DOUBTFUL : PAIR_RACING,
                                                 verdict->doubt, NULL},
                                      .by_thread = witness->by_thread});
    struct race *race = race_make(recording_races_of(recording, verdict->among->image),
                                  verdict->race_kind, verdict->resource, &pairs, NULL);
    if (race)
        memcpy(race->id, verdict->id, sizeof race->id);
    return race;
}

static void list_once(struct recording *recording, struct map *listed, struct race *race)
{
    if (set_add_key(listed, &(uint64_t){key_of_race(race)}, sizeof(uint64_t)))
        VEC_PUSH(recording->races, race);
}

void recording_list_races(struct recording *recording)
{
    struct map listed = {0};
    recording->races.count = 0;
    VEC_EACH (races, recording->images) {
        VEC_EACH (race, (*races)->standalone)
            list_once(recording, &listed, *race);
        VEC_EACH (race, (*races)->all)
            list_once(recording, &listed, *race);
    }
    VEC_EACH (each, recording->verdicts) {
        const struct verdict *verdict = *each;
        uint64_t key = key_of(verdict->among->image, verdict->resource, verdict->id);
        struct race *race =
            map_get(&listed, &key, sizeof key) ? NULL : race_of_witnesses(recording, verdict);
        if (race)
            list_once(recording, &listed, race);
    }
    VEC_EACH (races, recording->outdated) {
        VEC_EACH (race, (*races)->all)
            list_once(recording, &listed, *race);
    }
    map_free(&listed);
}
