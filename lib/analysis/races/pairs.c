#include "analysis/races/pairs.h"

enum {
    CLASS_MEMBERS = 6,
    MOST_CLASSES = 1024,
    FRONTIER = 256,
    WRITES_LOOKED_BACK = 64,
    MOST_GUARDS = 8,
};

/* The touches that have the same locks and doubt. Only a few are kept, chosen so that whenever some
 * touch of the class differs from a given one in both party and value, a kept one does. */
struct lock_class {
    const struct lockset *locks;
    enum doubt doubt;
    bool closes;
    size_t count;
    const struct touch *members[CLASS_MEMBERS];
};

typedef VEC(struct lock_class) class_list;

static const struct lockset *locks_at(const struct pairing *pairing, const struct touch *touch)
{
    return lockset_of(pairing->locksets, touch->access);
}

static enum doubt thread_doubt(const struct access *write, const struct access *other,
                               enum ordering ordering)
{
    /* In Rust that order is a futex's, which one run needs and the next does not. */
    if (ordering == ORDERED_BY_A_LOCK && !(write->thread->image->host & HOST_RUST))
        return DOUBT_LOCK_ORDER;
    if (ordering == ORDER_LOST)
        return DOUBT_HISTORY;
    const struct record_thread_start *a = write->thread->start, *b = other->thread->start;
    bool adopted = (a && a->head.flags & THREAD_ADOPTED) || (b && b->head.flags & THREAD_ADOPTED);
    return adopted || write->thread->image->host & (HOST_RUST | HOST_GO | HOST_FUTEXES)
               ? DOUBT_ATOMICS
               : DOUBT_NONE;
}

static bool values_agree(const struct touch *write, const struct touch *other, bool by_thread)
{
    uint64_t value = touch_value(other, by_thread);
    bool exposes_change = !by_thread && write->closes && write->expected[false] != value &&
                          other->access->kind != ACCESS_KIND_WRITE;
    return touch_value(write, by_thread) == value && !exposes_change;
}

struct pair_status pairs_judge(const struct pairing *pairing, const struct touch *write,
                               const struct touch *other, bool by_thread)
{
    struct pair_status clear = {PAIR_CLEAR, DOUBT_NONE, NULL};
    bool in_turn = !by_thread && !pairing->tests_overlap && !access_outlives_test(write->access) &&
                   !(access_outlives_test(other->access) && other->test == other->access->test);
    if (in_turn || touch_party(write, by_thread) == touch_party(other, by_thread) ||
        (!pairing->for_memory && values_agree(write, other, by_thread)))
        return clear;
    struct exclusion_result locks =
        locksets_exclude(locks_at(pairing, write), locks_at(pairing, other),
                         pairing->for_memory && !pairing->ignores_call_locks, by_thread);
    enum ordering ordering =
        by_thread ? clocks_order(pairing->clocks, write->access, other->access) : UNORDERED;
    if (ordering == ORDERED)
        return clear;
    if (locks.exclusion == EXCLUDES)
        return (struct pair_status){PAIR_GUARDED, DOUBT_NONE, locks.lock};
    /* Calls that were seen to overlap had nothing between them. */
    if (other->access->overlaps == write->access->seq && !touch_is_possible(other))
        return (struct pair_status){PAIR_RACING, DOUBT_NONE, NULL};

    bool is_possible = by_thread ? other->doubt == DOUBT_POSSIBLE_READ : touch_is_possible(other);
    enum doubt doubt = is_possible ? other->doubt : locks.doubt;
    /* Between threads pthread_once leaves edges, and Rust's Once is one more use of atomics. */
    if (!doubt && by_thread)
        doubt = thread_doubt(write->access, other->access, ordering);
    else if (!doubt)
        doubt = write->doubt ? write->doubt : other->doubt;
    return (struct pair_status){doubt ? PAIR_DOUBTFUL : PAIR_RACING, doubt, locks.lock};
}

static void note_guard(const struct pairing *pairing, const struct lock *lock)
{
    if (!pairing->guards || !lock->name || pairing->guards->count == MOST_GUARDS)
        return;
    VEC_EACH (guard, *pairing->guards) {
        if (*guard == lock)
            return;
    }
    VEC_PUSH(*pairing->guards, lock);
}

/* A doubt about a lock outweighs one about what a reader does with the value. */
static int badness(struct pair_status status)
{
    bool is_possible = status.doubt == DOUBT_POSSIBLE_READ || status.doubt == DOUBT_WORKER;
    return 2 * (int)status.state - is_possible;
}

/* Judge PAIR's touch against PARTNER, and keep the worse. */
static void try_partner(const struct pairing *pairing, struct pair *pair,
                        const struct touch *partner)
{
    struct pair_status status = touch_writes(partner, pair->by_thread)
                                    ? pairs_judge(pairing, partner, pair->touch, pair->by_thread)
                                    : pairs_judge(pairing, pair->touch, partner, pair->by_thread);
    if (status.state == PAIR_GUARDED)
        note_guard(pairing, status.lock);
    if (badness(status) > badness(pair->status)) {
        pair->status = status;
        pair->partner = partner;
    }
}

/* ONE could not be compared with all the rest, so it is left in doubt against OTHER. */
static void add_limit(pair_list *pairs, const struct touch *one, const struct touch *other,
                      bool by_thread)
{
    if (touch_writes(one, by_thread) || touch_writes(other, by_thread))
        VEC_PUSH(*pairs, (struct pair){.touch = one,
                                       .partner = other,
                                       .status = {PAIR_DOUBTFUL, DOUBT_LIMIT, NULL},
                                       .by_thread = by_thread});
}

/* ---- Tests, of which any two may run at once ---- */

/* False if there is no room for its class. */
static bool add_to_class(const struct pairing *pairing, class_list *classes,
                         const struct touch *touch)
{
    struct lock_class wanted = {
        .locks = locks_at(pairing, touch), .doubt = touch->doubt, .closes = touch->closes};
    struct lock_class *group = NULL;
    for (size_t i = 0; !group && i < classes->count; i++) {
        if (classes->items[i].locks == wanted.locks && classes->items[i].doubt == wanted.doubt &&
            classes->items[i].closes == wanted.closes)
            group = &classes->items[i];
    }
    if (!group && classes->count == MOST_CLASSES)
        return false;
    if (!group) {
        VEC_PUSH(*classes, wanted);
        group = &VEC_LAST(*classes);
    }
    size_t same_party = 0, same_value = 0;
    for (size_t i = 0; i < group->count; i++) {
        bool party = group->members[i]->test == touch->test;
        bool value = touch_value(group->members[i], false) == touch_value(touch, false);
        if (party && value)
            return true;
        same_party += party;
        same_value += value;
    }
    if (same_party < 2 && same_value < 2 && group->count < CLASS_MEMBERS)
        group->members[group->count++] = touch;
    return true;
}

static void try_classes(const struct pairing *pairing, struct pair *pair, const class_list *classes)
{
    VEC_EACH (group, *classes) {
        for (size_t i = 0; i < group->count && pair->status.state != PAIR_RACING; i++)
            try_partner(pairing, pair, group->members[i]);
    }
}

static void find_between_tests(const struct pairing *pairing, const touch_list *touches,
                               pair_list *pairs)
{
    class_list writers = {0}, readers = {0};
    touch_list in_tests = {0};
    VEC_EACH (touch, *touches) {
        /* No lock helps a cached value, so those are a kind of their own. */
        if ((*touch)->test && (*touch)->doubt != DOUBT_CACHED)
            VEC_PUSH(in_tests, *touch);
    }
    VEC_EACH (touch, in_tests) {
        bool writes = touch_writes(*touch, false);
        /* A reader that has no class is still compared with every class of writers. */
        if (!add_to_class(pairing, writes ? &writers : &readers, *touch) && writes)
            add_limit(pairs, *touch, writers.items[0].members[0], false);
    }
    VEC_EACH (touch, in_tests) {
        struct pair pair = {.touch = *touch};
        bool writes = touch_writes(*touch, false);
        if (writes)
            try_classes(pairing, &pair, &readers);
        if (!writes || pairing->writes_conflict)
            try_classes(pairing, &pair, &writers);
        if (pair.status.state >= PAIR_DOUBTFUL)
            VEC_PUSH(*pairs, pair);
    }
    VEC_FREE(in_tests);
    VEC_FREE(writers);
    VEC_FREE(readers);
}

/* ---- Threads, which clocks order ---- */

static enum ordering order_of(const struct pairing *pairing, const struct touch *one,
                              const struct touch *other)
{
    return clocks_order(pairing->clocks, one->access, other->access);
}

/* Before its own first write, a test's threads find what any test would. */
static void expect_by_order(const struct pairing *pairing, const touch_list *touches)
{
    touch_list earlier = {0};
    VEC_EACH (touch, *touches) {
        size_t looked = 0, i = earlier.count;
        while (i && looked++ < WRITES_LOOKED_BACK &&
               order_of(pairing, earlier.items[i - 1], *touch) != ORDERED)
            i--;
        (*touch)->expected[true] = looked > WRITES_LOOKED_BACK ? VALUE_UNKNOWN
                                   : i                         ? earlier.items[i - 1]->access->value
                                                               : pairing->initial;
        if (touch_writes(*touch, true))
            VEC_PUSH(earlier, *touch);
    }
    VEC_FREE(earlier);
}

/* The nearest writes of each thread and set of locks, two with different values, nearest first. If
 * those are ordered against a touch, so are the thread's further ones. */
struct frontier {
    size_t count;
    struct pair *writes[FRONTIER];
    const struct touch *dropped; /* a write that did not fit, and is like none that did */
};

static void drop_furthest(const struct pairing *pairing, struct frontier *frontier)
{
    const struct touch *furthest = frontier->writes[--frontier->count]->touch;
    for (size_t i = frontier->count; i-- > 0;) {
        const struct touch *nearer = frontier->writes[i]->touch;
        if (locks_at(pairing, nearer) == locks_at(pairing, furthest) &&
            order_of(pairing, nearer, furthest) == ORDERED)
            return;
    }
    frontier->dropped = furthest;
}

static void advance_frontier(const struct pairing *pairing, struct frontier *frontier,
                             struct pair *write)
{
    const struct access *access = write->touch->access;
    size_t replaced = frontier->count, alike = 0;
    for (size_t i = 0; i < frontier->count && replaced == frontier->count; i++) {
        const struct touch *old = frontier->writes[i]->touch;
        if (old->access->thread->id == access->thread->id &&
            locks_at(pairing, old) == locks_at(pairing, write->touch) &&
            (old->access->value == access->value || ++alike == 2))
            replaced = i;
    }
    if (replaced == FRONTIER) {
        drop_furthest(pairing, frontier);
        replaced--;
    }
    frontier->count += replaced == frontier->count;
    memmove(frontier->writes + 1, frontier->writes, replaced * sizeof(struct pair *));
    frontier->writes[0] = write;
}

static void scan(const struct pairing *pairing, struct pair *pairs, size_t count, bool forward)
{
    struct frontier frontier = {0};
    for (size_t i = 0; i < count; i++) {
        struct pair *pair = &pairs[forward ? i : count - 1 - i];
        bool is_write = touch_writes(pair->touch, true);
        bool conflicts = !is_write || pairing->writes_conflict;
        for (size_t f = 0; f < frontier.count && conflicts; f++) {
            struct pair *write = frontier.writes[f];
            if (pair->status.state != PAIR_RACING)
                try_partner(pairing, pair, write->touch);
            if (write->status.state != PAIR_RACING)
                try_partner(pairing, write, pair->touch);
        }
        /* Only a lock that the dropped write held as well rules out those dropped before it. */
        if (frontier.dropped && conflicts && pair->status.state < PAIR_DOUBTFUL &&
            locksets_exclude(locks_at(pairing, frontier.dropped), locks_at(pairing, pair->touch),
                             pairing->for_memory, true)
                    .exclusion != EXCLUDES) {
            pair->partner = frontier.dropped;
            pair->status = (struct pair_status){PAIR_DOUBTFUL, DOUBT_LIMIT, NULL};
        }
        if (is_write)
            advance_frontier(pairing, &frontier, pair);
    }
}

static void find_between_threads(const struct pairing *pairing, const touch_list *touches,
                                 pair_list *pairs)
{
    bool several = false;
    VEC_EACH (touch, *touches)
        several |= (*touch)->access->thread->id != touches->items[0]->access->thread->id;
    if (!several)
        return;
    if (!pairing->for_memory)
        expect_by_order(pairing, touches);
    struct pair *all = must_allocate(touches->count, sizeof *all);
    for (size_t i = 0; i < touches->count; i++)
        all[i] = (struct pair){.touch = touches->items[i], .by_thread = true};
    scan(pairing, all, touches->count, true);
    scan(pairing, all, touches->count, false);
    for (size_t i = 0; i < touches->count; i++) {
        if (all[i].status.state >= PAIR_DOUBTFUL)
            VEC_PUSH(*pairs, all[i]);
    }
    free(all);
}

static int compare_by_test(const void *left, const void *right)
{
    const struct touch *a = *(struct touch *const *)left, *b = *(struct touch *const *)right;
    uint32_t one = touch_party(a, false)->head->id, other = touch_party(b, false)->head->id;
    return one != other ? COMPARE(one, other) : compare_touches(left, right);
}

static void find_within_tests(const struct pairing *pairing, touch_list *touches, pair_list *pairs)
{
    VEC_SORT(*touches, compare_by_test);
    for (size_t first = 0, end = 0; first < touches->count; first = end) {
        const struct party *test = touch_party(touches->items[first], false);
        while (end < touches->count && touch_party(touches->items[end], false) == test)
            end++;
        find_between_threads(pairing, &(touch_list){touches->items + first, end - first, 0}, pairs);
    }
}

/* Where tests share threads, clocks order all but two tests that may run at once. */
static void find_across_tests(const struct pairing *pairing, const touch_list *touches,
                              pair_list *pairs)
{
    size_t kept = pairs->count;
    find_between_threads(pairing, touches, pairs);
    for (size_t i = kept; i < pairs->count; i++) {
        const struct party *one = pairs->items[i].touch->test;
        const struct party *other = pairs->items[i].partner->test;
        if (!one || !other || one == other || !pairing->tests_overlap)
            pairs->items[kept++] = pairs->items[i];
    }
    pairs->count = kept;
}

/* The main thread's reads are the harness's own, and an outsider's count for the running tests. */
static void find_beside_tests(const struct pairing *pairing, const touch_list *touches,
                              pair_list *pairs)
{
    touch_list others = {0};
    bool has_outsider = false;
    VEC_EACH (touch, *touches) {
        has_outsider |= access_is_outsiders((*touch)->access);
        if ((*touch)->access->thread->id != 1 || touch_writes(*touch, true))
            VEC_PUSH(others, *touch);
    }
    size_t kept = pairs->count;
    if (has_outsider)
        find_between_threads(pairing, &others, pairs);
    for (size_t i = kept; i < pairs->count; i++) {
        const struct pair *pair = &pairs->items[i];
        const struct touch *outside = pair->touch->test ? pair->partner : pair->touch;
        const struct touch *other = pair->touch->test ? pair->touch : pair->partner;
        if (!outside->test && (!other->test || touch_writes(outside, true) || pairing->for_memory))
            pairs->items[kept++] = *pair;
    }
    pairs->count = kept;
    VEC_FREE(others);
}

void pairs_find(const struct pairing *pairing, const touch_list *touches, pair_list *pairs)
{
    if (!touches->count)
        return;
    touch_list own = {0};
    VEC_EACH (touch, *touches) {
        if ((*touch)->test == (*touch)->access->test)
            VEC_PUSH(own, *touch);
    }
    if (touches->items[0]->access->thread->image->harness->tests_own_threads) {
        find_beside_tests(pairing, &own, pairs);
        find_within_tests(pairing, &own, pairs);
    } else {
        find_across_tests(pairing, &own, pairs);
    }
    find_between_tests(pairing, touches, pairs);
    VEC_FREE(own);
}
