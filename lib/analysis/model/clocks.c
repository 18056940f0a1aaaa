/*
 * A clock is an immutable tree over thread numbers. Clocks share all that they have in common, so
 * ten thousand threads cost a few nodes each rather than ten thousand entries.
 */
#include "analysis/model/clocks.h"

enum {
    FAN_BITS = 3,
    FAN = 1 << FAN_BITS
};

struct clock {
    union {
        const struct clock *children[FAN];
        uint32_t seqs[FAN];
    };
    unsigned level; /* 0: seqs */
};

/* What a thread knew from SEQ on. */
struct knowledge {
    uint32_t seq;
    const struct clock *strong;
    const struct clock *weak;
};

struct learning {
    VEC(struct knowledge) steps;
};

struct clocks {
    const struct image *image;
    struct knowledge *known; /* by access; NULL until it is needed */
    struct arena arena;
};

struct builder {
    struct arena *arena;
    unsigned level;
    struct map learnings;
    VEC(struct learning *) all;
    struct map last_with_handle; /* to struct user */
};

/* The threads that have had one pthread_t, latest first. */
struct user {
    uint32_t thread;
    const struct user *earlier;
};

static unsigned slot_of(uint32_t thread, unsigned level)
{
    return thread >> (FAN_BITS * level) & (FAN - 1);
}

static uint32_t clock_get(const struct clock *clock, uint32_t thread)
{
    while (clock && clock->level)
        clock = clock->children[slot_of(thread, clock->level)];
    return clock ? clock->seqs[slot_of(thread, 0)] : 0;
}

static const struct clock *clock_raise(struct arena *arena, const struct clock *clock,
                                       unsigned level, uint32_t thread, uint32_t seq)
{
    if (clock_get(clock, thread) >= seq)
        return clock;
    struct clock copy = clock ? *clock : (struct clock){.level = level};
    unsigned slot = slot_of(thread, level);
    if (level)
        copy.children[slot] = clock_raise(arena, copy.children[slot], level - 1, thread, seq);
    else
        copy.seqs[slot] = seq;
    return arena_copy(arena, &copy, 1, sizeof copy);
}

static const struct clock *clock_merge(struct arena *arena, const struct clock *a,
                                       const struct clock *b)
{
    if (a == b || !a || !b)
        return a ? a : b;
    struct clock merged = {.level = a->level};
    bool is_a = true, is_b = true;
    for (unsigned slot = 0; slot < FAN; slot++) {
        if (a->level) {
            merged.children[slot] = clock_merge(arena, a->children[slot], b->children[slot]);
            is_a &= merged.children[slot] == a->children[slot];
            is_b &= merged.children[slot] == b->children[slot];
        } else {
            merged.seqs[slot] = a->seqs[slot] > b->seqs[slot] ? a->seqs[slot] : b->seqs[slot];
            is_a &= merged.seqs[slot] == a->seqs[slot];
            is_b &= merged.seqs[slot] == b->seqs[slot];
        }
    }
    return is_a ? a : is_b ? b : arena_copy(arena, &merged, 1, sizeof merged);
}

static struct knowledge known_at(const struct builder *builder, uint32_t thread, uint32_t seq)
{
    const struct learning *learning = map_get(&builder->learnings, &thread, sizeof thread);
    size_t low = 0, high = learning ? learning->steps.count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (learning->steps.items[middle].seq <= seq)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? learning->steps.items[low - 1] : (struct knowledge){0};
}

static void add_edge(struct builder *builder, const struct record_head *to, uint32_t from,
                     uint32_t from_seq, bool weak)
{
    struct knowledge theirs = known_at(builder, from, from_seq);
    struct knowledge own = known_at(builder, to->thread, to->seq);
    struct arena *arena = builder->arena;
    bool alike = own.strong == own.weak && theirs.strong == theirs.weak;
    own.seq = to->seq;
    own.weak = clock_raise(arena, clock_merge(arena, own.weak, theirs.weak), builder->level, from,
                           from_seq);
    if (!weak)
        own.strong = alike ? own.weak
                           : clock_raise(arena, clock_merge(arena, own.strong, theirs.strong),
                                         builder->level, from, from_seq);
    void **place = map_place(&builder->learnings, &to->thread, sizeof to->thread);
    if (!*place) {
        *place = arena_allocate(arena, 1, sizeof(struct learning));
        VEC_PUSH(builder->all, *place);
    }
    VEC_PUSH(((struct learning *)*place)->steps, own);
}

static void take_start(struct builder *builder, const struct record_thread_start *start)
{
    add_edge(builder, &start->head, start->parent, start->parent_seq, false);
    void **place = map_place(&builder->last_with_handle, &start->handle, sizeof start->handle);
    *place = arena_copy(builder->arena, &(struct user){start->head.thread, *place}, 1,
                        sizeof(struct user));
}

static void take_join(struct builder *builder, const struct record_join *join)
{
    const struct user *user =
        map_get(&builder->last_with_handle, &join->handle, sizeof join->handle);
    while (user && user->thread > join->newest_thread)
        user = user->earlier;
    /* The main thread has no record of its start. */
    add_edge(builder, &join->head, user ? user->thread : 1, join->head.seq, false);
}

static uint32_t highest_thread(const struct image *image)
{
    uint32_t highest = VEC_LAST(image->threads)->id;
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_edge *edge = (const void *)image->records[i];
        if (edge->head.type == RECORD_EDGE && edge->from_thread > highest)
            highest = edge->from_thread;
    }
    return highest;
}

static void build(struct clocks *clocks)
{
    const struct image *image = clocks->image;
    struct builder builder = {.arena = &clocks->arena};
    for (uint32_t rest = highest_thread(image) >> FAN_BITS; rest; rest >>= FAN_BITS)
        builder.level++;
    struct knowledge *known = clocks->known =
        arena_allocate(&clocks->arena, image->accesses.count, sizeof *known);
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_head *head = image->records[i];
        const struct record_edge *edge = (const void *)head;
        if (head->type == RECORD_THREAD_START) {
            take_start(&builder, (const void *)head);
        } else if (head->type == RECORD_JOIN) {
            take_join(&builder, (const void *)head);
        } else if (head->type == RECORD_EDGE) {
            add_edge(&builder, head, edge->from_thread, edge->from_seq, head->flags & EDGE_WEAK);
        } else if (head->type == RECORD_ACCESS) {
            *known++ = known_at(&builder, head->thread, head->seq);
        }
    }
    VEC_EACH (learning, builder.all)
        VEC_FREE((*learning)->steps);
    VEC_FREE(builder.all);
    map_free(&builder.learnings);
    map_free(&builder.last_with_handle);
}

struct clocks *clocks_new(const struct image *image)
{
    struct clocks *clocks = must_allocate(1, sizeof *clocks);
    clocks->image = image;
    return clocks;
}

void clocks_free(struct clocks *clocks)
{
    arena_free(&clocks->arena);
    free(clocks);
}

enum ordering clocks_order(struct clocks *clocks, const struct access *one,
                           const struct access *other)
{
    const struct access *first = one->seq < other->seq ? one : other;
    const struct access *second = first == one ? other : one;
    if (first->thread->id == second->thread->id || first->seq < clocks->image->threaded)
        return ORDERED;
    /* In a continued image, the threads' clocks still hold the seqs of the image before. */
    if (clocks->image->record->head.flags & IMAGE_CONTINUED)
        return ORDER_LOST;
    if (!clocks->known)
        build(clocks);
    const struct knowledge *known = &clocks->known[second->index];
    if (clock_get(known->strong, first->thread->id) >= first->seq)
        return ORDERED;
    if (clock_get(known->weak, first->thread->id) >= first->seq)
        return ORDERED_BY_A_LOCK;
    uint32_t long_since = clocks->image->long_since;
    return long_since && second->seq > long_since && second->missing != first->missing ? ORDER_LOST
                                                                                       : UNORDERED;
}
