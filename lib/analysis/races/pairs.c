#include "analysis/races/pairs.h"

#include "analysis/hosts/rust_frames.h"
#include "analysis/model/clocks.h"

enum {
    CLASS_MEMBERS = 6,
    MOST_CLASSES = 256,
    FRONTIER = 64,
    WRITES_LOOKED_BACK = 64,
    MOST_GUARDS = 8,
};

#define VALUE_UNKNOWN VALUE_PENDING

/* A few accesses that stand for all with the same locks: for any party and value, one of them
 * differs in both if any of the class does. */
struct lock_class {
    const struct lockset *locks;
    bool in_doubt;
    size_t count;
    struct access *members[CLASS_MEMBERS];
};

typedef VEC(struct lock_class) class_list;

/* setenv without overwrite only looks, unless its party could have found the name unset. */
static bool writes(const struct access *access)
{
    return access->kind == ACCESS_KIND_WRITE &&
           (!(access_flags(access) & ACCESS_KEEPS_OLD) || access->expected == VALUE_UNSET);
}

uint64_t pairs_value(const struct access *access)
{
    return writes(access) ? access->value : access->expected;
}

uint64_t pairs_initial_value(const access_list *accesses)
{
    uint64_t first_read = VALUE_UNKNOWN;
    VEC_EACH (each, *accesses) {
        const struct access *access = *each;
        if (access->kind == ACCESS_KIND_CHILD || access->seq < access->thread->image->threaded ||
            access_is_harness(access))
            continue;
        /* Not a read's value: its record can come before the write that it finds. */
        if (access->kind == ACCESS_KIND_WRITE)
            return access->record->op == OP_CLEARENV ? first_read : access->record->old_value;
        if (first_read == VALUE_UNKNOWN)
            first_read = access->value;
    }
    return first_read;
}

static enum doubt own_doubt(struct access *access)
{
    if (access->inherited_in_doubt)
        return DOUBT_CHILD;
    return access->kind == ACCESS_KIND_WRITE && traits_of_access(access) & TRAIT_ONCE ? DOUBT_ONCE
                                                                                      : DOUBT_NONE;
}

static enum doubt thread_doubt(struct access *write, struct access *other, enum ordering ordering)
{
    if (ordering == ORDERED_BY_A_LOCK)
        return DOUBT_LOCK_ORDER;
    const struct record_thread_start *a = write->thread->start, *b = other->thread->start;
    bool adopted = (a && a->head.flags & THREAD_ADOPTED) || (b && b->head.flags & THREAD_ADOPTED);
    return adopted || write->thread->image->host & (HOST_RUST | HOST_GO) ? DOUBT_ATOMICS
                                                                         : DOUBT_NONE;
}

struct pair_status pairs_judge(const struct pairing *pairing, struct access *write,
                               struct access *other, bool by_thread)
{
    struct pair_status clear = {PAIR_CLEAR, DOUBT_NONE, NULL};
    if (access_party(write, by_thread) == access_party(other, by_thread) ||
        (!pairing->for_memory && pairs_value(write) == pairs_value(other)))
        return clear;
    struct exclusion_result locks =
        locksets_exclude(lockset_of(write), lockset_of(other), pairing->for_memory, by_thread);
    enum ordering ordering = by_thread ? clocks_order(write, other) : UNORDERED;
    if (ordering == ORDERED)
        return clear;
    if (locks.exclusion == EXCLUDES)
        return (struct pair_status){PAIR_GUARDED, DOUBT_NONE, locks.lock};
    /* Calls that were seen to overlap had nothing between them. */
    if (access_result(other->record)->overlaps == write->seq)
        return (struct pair_status){PAIR_RACING, DOUBT_NONE, NULL};

    enum doubt doubt = locks.doubt;
    if (!doubt && other->inherited_in_doubt)
        doubt = DOUBT_CHILD;
    /* Between threads pthread_once leaves edges, and Rust's Once is one more use of atomics. */
    if (!doubt && by_thread)
        doubt = thread_doubt(write, other, ordering);
    else if (!doubt)
        doubt = own_doubt(write) ? own_doubt(write) : own_doubt(other);
    return (struct pair_status){doubt ? PAIR_DOUBTFUL : PAIR_RACING, doubt, locks.lock};
}

static void note_guard(const struct pairing *pairing, const struct lock *lock)
{
    struct variable *variable = pairing->variable;
    if (!variable || !lock->name || variable->guards.count == MOST_GUARDS)
        return;
    VEC_EACH (guard, variable->guards) {
        if (strcmp(*guard, lock->name) == 0)
            return;
    }
    VEC_PUSH(variable->guards, lock->name);
}

/* Judge PAIR's access against PARTNER, and keep the worse. */
static void try_partner(const struct pairing *pairing, struct pair *pair, struct access *partner)
{
    struct access *access = pair->access;
    struct pair_status status = writes(partner)
                                    ? pairs_judge(pairing, partner, access, pair->by_thread)
                                    : pairs_judge(pairing, access, partner, pair->by_thread);
    if (status.state == PAIR_GUARDED)
        note_guard(pairing, status.lock);
    if (status.state > pair->status.state) {
        pair->status = status;
        pair->partner = partner;
    }
}

/* ---- Tests, of which any two may run at once ---- */

static void add_to_class(class_list *classes, struct access *access)
{
    struct lock_class wanted = {.locks = lockset_of(access), .in_doubt = own_doubt(access)},
                      *group = NULL;
    for (size_t i = 0; !group && i < classes->count; i++) {
        if (classes->items[i].locks == wanted.locks &&
            classes->items[i].in_doubt == wanted.in_doubt)
            group = &classes->items[i];
    }
    if (!group && classes->count == MOST_CLASSES)
        return;
    if (!group) {
        VEC_PUSH(*classes, wanted);
        group = &VEC_LAST(*classes);
    }
    size_t same_party = 0, same_value = 0;
    for (size_t i = 0; i < group->count; i++) {
        bool party = access_party(group->members[i], false) == access_party(access, false);
        bool value = pairs_value(group->members[i]) == pairs_value(access);
        if (party && value)
            return;
        same_party += party;
        same_value += value;
    }
    if (same_party < 2 && same_value < 2 && group->count < CLASS_MEMBERS)
        group->members[group->count++] = access;
}

static void try_classes(const struct pairing *pairing, struct pair *pair, const class_list *classes)
{
    VEC_EACH (group, *classes) {
        for (size_t i = 0; i < group->count && pair->status.state != PAIR_RACING; i++)
            try_partner(pairing, pair, group->members[i]);
    }
}

static void expect_within_tests(const access_list *accesses)
{
    struct map latest = {0};
    uint64_t initial = pairs_initial_value(accesses);
    VEC_EACH (access, *accesses) {
        const struct party *party = access_party(*access, false);
        void **own = map_place(&latest, &party, sizeof(struct party *));
        (*access)->expected = *own ? ((struct access *)*own)->value : initial;
        if (writes(*access))
            *own = *access;
    }
    map_free(&latest);
}

static void find_between_tests(const struct pairing *pairing, const access_list *accesses,
                               pair_list *pairs)
{
    class_list writers = {0}, readers = {0};
    VEC_EACH (access, *accesses)
        add_to_class(writes(*access) ? &writers : &readers, *access);
    VEC_EACH (access, *accesses) {
        struct pair pair = {.access = *access};
        if (writes(*access))
            try_classes(pairing, &pair, &readers);
        if (!writes(*access) || pairing->writes_conflict)
            try_classes(pairing, &pair, &writers);
        if (pair.status.state >= PAIR_DOUBTFUL)
            VEC_PUSH(*pairs, pair);
    }
    VEC_FREE(writers);
    VEC_FREE(readers);
}

/* ---- Threads, which clocks order ---- */

static void expect_by_order(const access_list *accesses, uint64_t initial)
{
    access_list earlier = {0};
    VEC_EACH (access, *accesses) {
        size_t looked = 0, i = earlier.count;
        while (i && looked++ < WRITES_LOOKED_BACK &&
               clocks_order(earlier.items[i - 1], *access) != ORDERED)
            i--;
        if (looked > WRITES_LOOKED_BACK)
            (*access)->expected = VALUE_UNKNOWN;
        else
            (*access)->expected = i ? earlier.items[i - 1]->value : initial;
        if (writes(*access))
            VEC_PUSH(earlier, *access);
    }
    VEC_FREE(earlier);
}

/* The nearest writes of each thread and set of locks, two with different values, nearest first. If
 * those are ordered against an access, so are the thread's further ones. */
struct frontier {
    size_t count;
    struct pair *writes[FRONTIER];
};

static void advance_frontier(struct frontier *frontier, struct pair *write)
{
    size_t replaced = frontier->count, alike = 0;
    for (size_t i = 0; i < frontier->count && replaced == frontier->count; i++) {
        struct access *old = frontier->writes[i]->access;
        if (old->thread == write->access->thread && lockset_of(old) == lockset_of(write->access) &&
            (old->value == write->access->value || ++alike == 2))
            replaced = i;
    }
    if (replaced == FRONTIER)
        replaced--;
    else if (replaced == frontier->count)
        frontier->count++;
    memmove(frontier->writes + 1, frontier->writes, replaced * sizeof(struct pair *));
    frontier->writes[0] = write;
}

static void sweep(const struct pairing *pairing, struct pair *pairs, size_t count, bool forward)
{
    struct frontier frontier = {0};
    for (size_t i = 0; i < count; i++) {
        struct pair *pair = &pairs[forward ? i : count - 1 - i];
        bool is_write = writes(pair->access);
        for (size_t f = 0; f < frontier.count && (!is_write || pairing->writes_conflict); f++) {
            struct pair *write = frontier.writes[f];
            if (pair->status.state != PAIR_RACING)
                try_partner(pairing, pair, write->access);
            if (write->status.state != PAIR_RACING)
                try_partner(pairing, write, pair->access);
        }
        if (is_write)
            advance_frontier(&frontier, pair);
    }
}

static void find_between_threads(const struct pairing *pairing, const access_list *accesses,
                                 uint64_t initial, pair_list *pairs)
{
    bool several = false;
    VEC_EACH (access, *accesses)
        several |= (*access)->thread != accesses->items[0]->thread;
    if (!several)
        return;
    if (!pairing->for_memory)
        expect_by_order(accesses, initial);
    struct pair *all = must_allocate(accesses->count, sizeof *all);
    for (size_t i = 0; i < accesses->count; i++)
        all[i] = (struct pair){.access = accesses->items[i], .by_thread = true};
    sweep(pairing, all, accesses->count, true);
    sweep(pairing, all, accesses->count, false);
    for (size_t i = 0; i < accesses->count; i++) {
        if (all[i].status.state >= PAIR_DOUBTFUL)
            VEC_PUSH(*pairs, all[i]);
    }
    free(all);
}

static int compare_by_test(const void *left, const void *right)
{
    const struct access *a = *(struct access *const *)left, *b = *(struct access *const *)right;
    uint32_t one = access_party(a, false)->head->id, other = access_party(b, false)->head->id;
    return one != other ? COMPARE(one, other) : COMPARE(a->seq, b->seq);
}

static void find_within_tests(const struct pairing *pairing, access_list *accesses,
                              uint64_t initial, pair_list *pairs)
{
    VEC_SORT(*accesses, compare_by_test);
    for (size_t first = 0, end = 0; first < accesses->count; first = end) {
        while (end < accesses->count && access_party(accesses->items[end], false) ==
                                            access_party(accesses->items[first], false))
            end++;
        find_between_threads(pairing, &(access_list){accesses->items + first, end - first, 0},
                             initial, pairs);
    }
    VEC_SORT(*accesses, compare_accesses);
}

/* Under another harness, named tests may run at once like libtest's; other threads keep clocks. */
static void find_among_named(const struct pairing *pairing, const access_list *accesses,
                             uint64_t initial, pair_list *pairs)
{
    size_t kept = pairs->count;
    find_between_threads(pairing, accesses, initial, pairs);
    for (size_t i = kept; i < pairs->count; i++) {
        const struct party *one = pairs->items[i].access->test;
        const struct party *other = pairs->items[i].partner->test;
        if (!one || !other || one == other)
            pairs->items[kept++] = pairs->items[i];
    }
    pairs->count = kept;

    access_list in_tests = {0};
    VEC_EACH (access, *accesses) {
        if ((*access)->test)
            VEC_PUSH(in_tests, *access);
    }
    if (!pairing->for_memory)
        expect_within_tests(&in_tests);
    find_between_tests(pairing, &in_tests, pairs);
    VEC_FREE(in_tests);
}

void pairs_find(const struct pairing *pairing, const access_list *accesses, pair_list *pairs)
{
    access_list concurrent = {0};
    VEC_EACH (access, *accesses) {
        if ((*access)->seq > (*access)->thread->image->threaded && !access_is_harness(*access))
            VEC_PUSH(concurrent, *access);
    }
    uint64_t initial = pairs_initial_value(&concurrent);
    if (concurrent.count && image_is_libtest(concurrent.items[0]->thread->image)) {
        find_within_tests(pairing, &concurrent, initial, pairs);
        if (!pairing->for_memory)
            expect_within_tests(&concurrent);
        find_between_tests(pairing, &concurrent, pairs);
    } else if (concurrent.count && concurrent.items[0]->thread->image->tests.count) {
        find_among_named(pairing, &concurrent, initial, pairs);
    } else {
        find_between_threads(pairing, &concurrent, initial, pairs);
    }
    VEC_FREE(concurrent);
}
