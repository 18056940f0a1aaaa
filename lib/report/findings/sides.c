#include "report/findings/sides.h"

#include "analysis/model/names.h"

static struct race_side *add(struct race_sides *sides, const struct touch *touch, bool by_thread)
{
    const struct party *party = touch_party(touch, by_thread);
    void **place = map_place(&sides->by_party, &party, sizeof(struct party *));
    if (!*place) {
        struct race_side side = {.party = party, .by_thread = by_thread};
        *place = arena_copy(&sides->arena, &side, 1, sizeof side);
        VEC_PUSH(sides->all, *place);
    }
    struct race_side *side = *place;
    side->writes |= touch->access->kind == ACCESS_KIND_WRITE;
    if (!side->touches.count || VEC_LAST(side->touches) != touch)
        VEC_PUSH(side->touches, touch);
    return side;
}

static void sort_touches(struct race_sides *sides)
{
    VEC_EACH (side, sides->all) {
        side_touches *touches = &(*side)->touches;
        size_t kept = 0;
        VEC_SORT(*touches, compare_touches);
        VEC_EACH (touch, *touches) {
            if (!kept || touches->items[kept - 1]->access != (*touch)->access)
                touches->items[kept++] = *touch;
        }
        touches->count = kept;
    }
}

void sides_free(struct race_sides *sides)
{
    VEC_EACH (side, sides->all)
        VEC_FREE((*side)->touches);
    VEC_FREE(sides->all);
    map_free(&sides->by_party);
    arena_free(&sides->arena);
}

struct pair sides_best_pair(const struct race *race, const struct verdict *verdict)
{
    struct pair best = race->pairs.items[0];
    if (!verdict || !verdict->witnesses.count)
        return best;
    const struct witness *witness = &verdict->witnesses.items[0];
    for (size_t i = race->pairs.count; i-- > 0;) {
        const struct pair *pair = &race->pairs.items[i];
        if (pair->touch == witness->other || pair->partner == witness->other)
            best = *pair;
    }
    if (touch_is_possible(witness->other))
        best.status.doubt = witness->other->doubt;
    bool both_write = witness->other->access->kind == ACCESS_KIND_WRITE;
    return (struct pair){.touch = both_write ? witness->write : witness->other,
                         .partner = both_write ? witness->other : witness->write,
                         .status = best.status,
                         .by_thread = witness->by_thread};
}

static int compare_sides(const void *left, const void *right)
{
    const struct race_side *a = *(struct race_side *const *)left,
                           *b = *(struct race_side *const *)right;
    if (a->rank != b->rank)
        return COMPARE(a->rank - 1, b->rank - 1);
    if (a->writes != b->writes)
        return COMPARE(b->writes, a->writes);
    return strcmp(names_party(a->party), names_party(b->party));
}

static bool has(const struct map *parties, const struct party *party)
{
    return map_get(parties, &party, sizeof(struct party *));
}

void sides_gather(struct race_sides *sides, const struct race *race, const struct verdict *verdict)
{
    struct pair best = sides_best_pair(race, verdict);
    add(sides, pair_other(&best), best.by_thread)->rank = 2;
    add(sides, pair_write(&best), best.by_thread)->rank = 1;
    bool is_confirmed = verdict && verdict->kind == VERDICT_CONFIRMED;
    struct map cleared = {0};
    if (verdict && verdict->kind != VERDICT_GUARDED) {
        VEC_EACH (witness, verdict->witnesses) {
            add(sides, witness->write, witness->by_thread);
            add(sides, witness->other, witness->by_thread);
        }
        VEC_EACH (test, verdict->cleared)
            *map_place(&cleared, test, sizeof(struct party *)) = &cleared;
    }
    VEC_EACH (pair, race->pairs) {
        const struct touch *ends[] = {pair->touch, pair->partner};
        bool counts =
            pair->status.state == race->state && (!is_confirmed || race->state == PAIR_RACING);
        /* A rerun shows that some thread minded the write, but not which. */
        counts |= access_is_guessed(pair_other(&best)->access) &&
                  access_is_guessed(pair_other(pair)->access);
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            const struct party *party = touch_party(ends[i], pair->by_thread);
            bool is_proven =
                is_confirmed && has(&sides->by_party, party) && !touch_is_possible(ends[i]);
            if ((counts || is_proven) && !has(&cleared, party))
                add(sides, ends[i], pair->by_thread);
        }
    }
    map_free(&cleared);
    sort_touches(sides);
    VEC_SORT(sides->all, compare_sides);
}

void sides_gather_bystanders(struct race_sides *bystanders, const struct race *race,
                             const struct race_sides *sides, bool by_thread)
{
    const struct history *history = race->kind == RACE_MEMORY ? NULL : race->history;
    for (size_t i = 0; history && i < history->touches.count; i++) {
        const struct touch *touch = history->touches.items[i];
        if (!touch->is_unlikely && !has(&sides->by_party, touch_party(touch, by_thread)))
            add(bystanders, touch, by_thread);
    }
    /* Which writer a memory race is pinned on varies from run to run, so all of them count. */
    for (size_t i = 0; race->kind == RACE_MEMORY && i < race->among->image->accesses.count; i++) {
        const struct access *access = race->among->image->accesses.items[i];
        struct touch touch = touch_of_access(access);
        if (op_writes_variable(access->op) && !access_is_harness(access) &&
            !has(&sides->by_party, touch_party(&touch, by_thread)))
            add(bystanders, arena_copy(&bystanders->arena, &touch, 1, sizeof touch), by_thread);
    }
    sort_touches(bystanders);
}
