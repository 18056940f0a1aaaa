#include "analysis/races/race.h"

#include <stdio.h>

#include "analysis/model/names.h"
#include "trace/hash.h"

const char *const race_kind_names[RACE_KINDS] = {"value",  "memory", "leak",    "inherit",
                                                 "cached", "fork",   "dangling"};

struct pairing races_pairing(const struct races *races, bool for_memory)
{
    return (struct pairing){.locksets = races->locksets,
                            .clocks = races->clocks,
                            .tests_overlap = races->tests_overlap,
                            .for_memory = for_memory};
}

static bool is_possible(const struct pair *pair)
{
    enum doubt doubt = pair->status.doubt;
    return doubt == DOUBT_POSSIBLE_READ || doubt == DOUBT_CACHED || doubt == DOUBT_WORKER;
}

bool race_is_only_possible(const struct race *race)
{
    return race->state == PAIR_DOUBTFUL && is_possible(&race->pairs.items[0]);
}

static int weight_of(const struct pair *pair)
{
    const struct access *access = pair->touch->access;
    return (int)pair->status.state * 16 + !is_possible(pair) * 8 + access->unfinished * 4 +
           pair->observed * 2 + (access->kind != ACCESS_KIND_WRITE);
}

static int compare_pairs(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    int heavier = COMPARE(b->weight, a->weight);
    return heavier ? heavier : COMPARE(a->seq, b->seq);
}

/* The writer whose name sorts first, whether it races or not. Which pairs one run can prove varies;
 * this does not. */
static const char *first_writer(const struct races *races, const struct history *history)
{
    const char *first = NULL;
    struct map seen = {0};
    for (size_t i = 0; history && i < history->touches.count; i++) {
        const struct access *access = history->touches.items[i]->access;
        /* Whichever party comes first runs a set-up. */
        if (access->kind != ACCESS_KIND_WRITE || touch_is_set_up(history->touches.items[i]) ||
            access_is_in_once(races->locksets, access))
            continue;
        void **place =
            access->test ? NULL : map_place(&seen, &access->frames, sizeof access->frames);
        if (place && *place)
            continue;
        const char *name = access->test ? access->test->name : names_site(access)->function;
        if (place)
            *place = &seen;
        if (name && (!first || strcmp(name, first) < 0))
            first = name;
    }
    map_free(&seen);
    return first ? first : "";
}

void race_make_id(const struct races *races, enum race_kind kind, const char *name,
                  const char *identity, char id[RACE_ID_BYTES])
{
    uint64_t hash = hash_mix(hash_text(race_kind_names[kind]), hash_text(name));
    if (!identity)
        identity = first_writer(races, histories_find(&races->histories, name));
    snprintf(id, RACE_ID_BYTES, "%06x", (unsigned)(hash_mix(hash, hash_text(identity)) >> 40));
}

struct race *race_make(struct races *races, enum race_kind kind, const char *name, pair_list *pairs,
                       const char *identity)
{
    if (!pairs->count) {
        VEC_FREE(*pairs);
        return NULL;
    }
    VEC_EACH (pair, *pairs) {
        pair->weight = (uint8_t)weight_of(pair);
        pair->seq = pair->touch->access->seq;
    }
    VEC_SORT(*pairs, compare_pairs);
    struct race *race = arena_allocate(&races->arena, 1, sizeof *race);
    *race = (struct race){.kind = kind,
                          .among = races,
                          .name = name,
                          .history = histories_find(&races->histories, name),
                          .state = pairs->items[0].status.state};
    race->pairs.items = arena_copy(&races->arena, pairs->items, pairs->count, sizeof(struct pair));
    race->pairs.count = pairs->count;
    VEC_FREE(*pairs);
    VEC_EACH (pair, race->pairs)
        race->observed |= pair->observed && pair->status.state == race->state;
    race_make_id(races, kind, name, identity, race->id);
    return race;
}
