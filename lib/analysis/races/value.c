/* One party changes a resource that another uses, itself or through a child. */
#include "analysis/locks/owner.h"
#include "analysis/races/finders.h"

/* The write whose value READ found, or NULL. BEFORE of WRITES came before it. */
static const struct touch *source_of(const struct access *read, const touch_list *writes,
                                     size_t before)
{
    const struct touch *last = before ? writes->items[before - 1] : NULL;
    if (read->kind == ACCESS_KIND_CHILD || (last && last->access->value == read->value))
        return last;
    /* A read's record is made before the call, so the write's may follow it. */
    const struct touch *next = before < writes->count ? writes->items[before] : NULL;
    return next && next->access->value == read->value ? next : NULL;
}

static size_t count_before(const touch_list *writes, uint32_t seq)
{
    size_t low = 0, high = writes->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (writes->items[middle]->access->seq <= seq)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Mark the pairs of reads that found another party's value. Between tests that also ends any
 * doubt about a lock, unless the value was one that a finished test had left behind. */
static void mark_observed(const struct pairing *pairing, const struct history *history,
                          pair_list *pairs)
{
    touch_list writes = {0};
    struct map last_by_test = {0};
    for (size_t i = 0; pairs->count && i < history->touches.count; i++) {
        struct touch *touch = history->touches.items[i];
        if (touch->access->kind != ACCESS_KIND_WRITE || touch->access->flags & ACCESS_KEEPS_OLD)
            continue;
        VEC_PUSH(writes, touch);
        *map_place(&last_by_test, &touch->test, sizeof(struct party *)) = touch;
    }
    VEC_EACH (pair, *pairs) {
        const struct touch *read = pair->touch;
        if (!writes.count || read->access->kind == ACCESS_KIND_WRITE || touch_is_possible(read))
            continue;
        const struct touch *source =
            source_of(read->access, &writes, count_before(&writes, read->access->seq));
        if (!source || source->access->value == read->expected[pair->by_thread])
            continue;
        struct pair_status status = pairs_judge(pairing, source, read, pair->by_thread);
        bool left_behind = map_get(&last_by_test, &source->test, sizeof(struct party *)) == source;
        bool in_window = !left_behind || read->expected[false] != history->resting;
        if (status.state < PAIR_DOUBTFUL || (!pair->by_thread && !in_window))
            continue;
        if (!pair->by_thread && status.doubt != DOUBT_ONCE && !left_behind &&
            !owners_may_serve_others(source->access) && !owners_may_serve_others(read->access))
            status = (struct pair_status){PAIR_RACING, DOUBT_NONE, NULL};
        if (status.state >= pair->status.state) {
            pair->partner = source;
            pair->status = status;
            pair->observed = true;
        }
    }
    VEC_FREE(writes);
    map_free(&last_by_test);
}

/* A guess adds nothing to a race that is known without it. */
static void drop_needless_guesses(pair_list *pairs)
{
    size_t kept = 0;
    VEC_EACH (pair, *pairs) {
        if (!access_is_guessed(pair_other(pair)->access) && pair->status.state == PAIR_RACING)
            kept++;
    }
    if (!kept)
        return;
    kept = 0;
    VEC_EACH (pair, *pairs) {
        if (!access_is_guessed(pair_other(pair)->access))
            pairs->items[kept++] = *pair;
    }
    pairs->count = kept;
}

static void find_kind(struct races *races, const struct history *history, enum race_kind kind)
{
    touch_list touches = {0};
    bool has_child = false;
    VEC_EACH (touch, history->touches) {
        enum access_kind own = (*touch)->access->kind;
        bool bears = own == (kind == RACE_INHERIT ? ACCESS_KIND_CHILD : ACCESS_KIND_READ);
        if ((bears || own == ACCESS_KIND_WRITE) && !(*touch)->is_unlikely &&
            !access_is_presumed((*touch)->access)) {
            VEC_PUSH(touches, *touch);
            has_child |= own == ACCESS_KIND_CHILD;
        }
    }
    void **guards = map_place(&races->guards, &history, sizeof(struct history *));
    if (!*guards)
        *guards = arena_allocate(&races->arena, 1, sizeof(lock_list));
    struct pairing pairing = races_pairing(races, false);
    pairing.writes_conflict = kind == RACE_VALUE;
    pairing.initial = history->initial;
    pairing.guards = *guards;

    pair_list pairs = {0};
    if (kind == RACE_VALUE || has_child)
        pairs_find(&pairing, &touches, &pairs);
    drop_needless_guesses(&pairs);
    mark_observed(&pairing, history, &pairs);
    races_add(races, kind, history->name, &pairs, NULL);
    VEC_FREE(touches);
}

void find_value_races(struct races *races, const struct history *history)
{
    find_kind(races, history, RACE_VALUE);
}

void find_inherit_races(struct races *races, const struct history *history)
{
    find_kind(races, history, RACE_INHERIT);
}

/* No call shows an edit of a putenv buffer, so only its reader and the putenv can be named. */
void find_edited_buffer(struct races *races, const struct resource *resource)
{
    const struct access *ends[2] = {NULL, NULL};
    for (size_t i = 0; i < resource->accesses.count && !ends[1]; i++) {
        const struct access *access = resource->accesses.items[i];
        if (access->op == OP_PUTENV)
            ends[0] = access;
        if (ends[0] && access->flags & ACCESS_BUFFER_EDITED &&
            access->thread->id != ends[0]->thread->id)
            ends[1] = access;
    }
    if (!ends[1])
        return;
    struct touch *touches = arena_allocate(&races->arena, 2, sizeof *touches);
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        touches[i] =
            (struct touch){.access = ends[i], .name = resource->name, .test = ends[i]->test};
    pair_list pairs = {0};
    VEC_PUSH(pairs, (struct pair){.touch = &touches[1],
                                  .partner = &touches[0],
                                  .status = {PAIR_DOUBTFUL, DOUBT_EDITED_BUFFER, NULL},
                                  .by_thread = true});
    races_add(races, RACE_VALUE, resource->name, &pairs, "an edited buffer");
}
