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
    struct event *members[CLASS_MEMBERS];
};

typedef VEC(struct lock_class) class_list;

/* setenv without overwrite only looks, unless its party could have found the name unset. */
static bool writes(const struct event *event)
{
    return event->kind == EVENT_WRITE &&
           (!(event_flags(event) & ACCESS_KEEPS_OLD) || event->expected == VALUE_UNSET);
}

uint64_t pairs_value(const struct event *event)
{
    return writes(event) ? event->value : event->expected;
}

uint64_t pairs_baseline(const event_list *events)
{
    uint64_t first_read = VALUE_UNKNOWN;
    VEC_EACH (each, *events) {
        const struct event *event = *each;
        if (event->kind == EVENT_CHILD || event->seq < event->thread->image->threaded ||
            event_is_harness(event))
            continue;
        /* Not a read's value: its record can come before the write that it finds. */
        if (event->kind == EVENT_WRITE)
            return event->record->op == OP_CLEARENV ? first_read : event->record->old_value;
        if (first_read == VALUE_UNKNOWN)
            first_read = event->value;
    }
    return first_read;
}

static enum doubt own_doubt(struct event *event)
{
    if (event->inherited_in_doubt)
        return DOUBT_CHILD;
    return event->kind == EVENT_WRITE && traits_of_event(event) & TRAIT_ONCE ? DOUBT_ONCE
                                                                             : DOUBT_NONE;
}

static enum doubt thread_doubt(struct event *write, struct event *other, enum ordering ordering)
{
    if (ordering == ORDERED_BY_A_LOCK)
        return DOUBT_LOCK_ORDER;
    const struct record_thread_start *a = write->thread->start, *b = other->thread->start;
    bool adopted = (a && a->head.flags & THREAD_ADOPTED) || (b && b->head.flags & THREAD_ADOPTED);
    return adopted || write->thread->image->host & (HOST_RUST | HOST_GO) ? DOUBT_ATOMICS
                                                                         : DOUBT_NONE;
}

struct judgement pairs_judge(const struct pairing *pairing, struct event *write,
                             struct event *other, bool by_thread)
{
    struct judgement clear = {STANDING_CLEAR, DOUBT_NONE, NULL};
    if (event_party(write, by_thread) == event_party(other, by_thread) ||
        (!pairing->for_memory && pairs_value(write) == pairs_value(other)))
        return clear;
    struct exclusion_result locks =
        holds_exclude(holds_of(write), holds_of(other), pairing->for_memory, by_thread);
    enum ordering ordering = by_thread ? clocks_order(write, other) : UNORDERED;
    if (ordering == ORDERED)
        return clear;
    if (locks.exclusion == EXCLUDES)
        return (struct judgement){STANDING_GUARDED, DOUBT_NONE, locks.lock};
    /* Calls that were seen to overlap had nothing between them. */
    if (access_result(other->record)->overlaps == write->seq)
        return (struct judgement){STANDING_RACING, DOUBT_NONE, NULL};

    enum doubt doubt = locks.doubt;
    if (!doubt && other->inherited_in_doubt)
        doubt = DOUBT_CHILD;
    /* Between threads pthread_once leaves edges, and Rust's Once is one more use of atomics. */
    if (!doubt && by_thread)
        doubt = thread_doubt(write, other, ordering);
    else if (!doubt)
        doubt = own_doubt(write) ? own_doubt(write) : own_doubt(other);
    return (struct judgement){doubt ? STANDING_DOUBTFUL : STANDING_RACING, doubt, locks.lock};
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

/* Judge CLAIM's event against PARTNER, and keep the worse. */
static void try_partner(const struct pairing *pairing, struct claim *claim, struct event *partner)
{
    struct event *event = claim->event;
    struct judgement judgement = writes(partner)
                                     ? pairs_judge(pairing, partner, event, claim->by_thread)
                                     : pairs_judge(pairing, event, partner, claim->by_thread);
    if (judgement.standing == STANDING_GUARDED)
        note_guard(pairing, judgement.lock);
    if (judgement.standing > claim->judgement.standing) {
        claim->judgement = judgement;
        claim->partner = partner;
    }
}

/* ---- Tests, of which any two may run at once ---- */

static void add_to_class(class_list *classes, struct event *event)
{
    struct lock_class wanted = {.locks = holds_of(event), .in_doubt = own_doubt(event)},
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
        bool party = event_party(group->members[i], false) == event_party(event, false);
        bool value = pairs_value(group->members[i]) == pairs_value(event);
        if (party && value)
            return;
        same_party += party;
        same_value += value;
    }
    if (same_party < 2 && same_value < 2 && group->count < CLASS_MEMBERS)
        group->members[group->count++] = event;
}

static void try_classes(const struct pairing *pairing, struct claim *claim,
                        const class_list *classes)
{
    VEC_EACH (group, *classes) {
        for (size_t i = 0; i < group->count && claim->judgement.standing != STANDING_RACING; i++)
            try_partner(pairing, claim, group->members[i]);
    }
}

static void expect_within_tests(const event_list *events)
{
    struct map latest = {0};
    uint64_t baseline = pairs_baseline(events);
    VEC_EACH (event, *events) {
        const struct party *party = event_party(*event, false);
        void **own = map_place(&latest, &party, sizeof(struct party *));
        (*event)->expected = *own ? ((struct event *)*own)->value : baseline;
        if (writes(*event))
            *own = *event;
    }
    map_free(&latest);
}

static void find_between_tests(const struct pairing *pairing, const event_list *events,
                               claim_list *claims)
{
    class_list writers = {0}, readers = {0};
    VEC_EACH (event, *events)
        add_to_class(writes(*event) ? &writers : &readers, *event);
    VEC_EACH (event, *events) {
        struct claim claim = {.event = *event};
        if (writes(*event))
            try_classes(pairing, &claim, &readers);
        if (!writes(*event) || pairing->writes_conflict)
            try_classes(pairing, &claim, &writers);
        if (claim.judgement.standing >= STANDING_DOUBTFUL)
            VEC_PUSH(*claims, claim);
    }
    VEC_FREE(writers);
    VEC_FREE(readers);
}

/* ---- Threads, which clocks order ---- */

static void expect_by_order(const event_list *events, uint64_t baseline)
{
    event_list earlier = {0};
    VEC_EACH (event, *events) {
        size_t looked = 0, i = earlier.count;
        while (i && looked++ < WRITES_LOOKED_BACK &&
               clocks_order(earlier.items[i - 1], *event) != ORDERED)
            i--;
        if (looked > WRITES_LOOKED_BACK)
            (*event)->expected = VALUE_UNKNOWN;
        else
            (*event)->expected = i ? earlier.items[i - 1]->value : baseline;
        if (writes(*event))
            VEC_PUSH(earlier, *event);
    }
    VEC_FREE(earlier);
}

/* The nearest writes of each thread and set of locks, two with different values, nearest first. If
 * those are ordered against an access, so are the thread's further ones. */
struct frontier {
    size_t count;
    struct claim *writes[FRONTIER];
};

static void advance_frontier(struct frontier *frontier, struct claim *write)
{
    size_t replaced = frontier->count, alike = 0;
    for (size_t i = 0; i < frontier->count && replaced == frontier->count; i++) {
        struct event *old = frontier->writes[i]->event;
        if (old->thread == write->event->thread && holds_of(old) == holds_of(write->event) &&
            (old->value == write->event->value || ++alike == 2))
            replaced = i;
    }
    if (replaced == FRONTIER)
        replaced--;
    else if (replaced == frontier->count)
        frontier->count++;
    memmove(frontier->writes + 1, frontier->writes, replaced * sizeof(struct claim *));
    frontier->writes[0] = write;
}

static void sweep(const struct pairing *pairing, struct claim *claims, size_t count, bool forward)
{
    struct frontier frontier = {0};
    for (size_t i = 0; i < count; i++) {
        struct claim *claim = &claims[forward ? i : count - 1 - i];
        bool is_write = writes(claim->event);
        for (size_t f = 0; f < frontier.count && (!is_write || pairing->writes_conflict); f++) {
            struct claim *write = frontier.writes[f];
            if (claim->judgement.standing != STANDING_RACING)
                try_partner(pairing, claim, write->event);
            if (write->judgement.standing != STANDING_RACING)
                try_partner(pairing, write, claim->event);
        }
        if (is_write)
            advance_frontier(&frontier, claim);
    }
}

static void find_between_threads(const struct pairing *pairing, const event_list *events,
                                 uint64_t baseline, claim_list *claims)
{
    bool several = false;
    VEC_EACH (event, *events)
        several |= (*event)->thread != events->items[0]->thread;
    if (!several)
        return;
    if (!pairing->for_memory)
        expect_by_order(events, baseline);
    struct claim *all = must_allocate(events->count, sizeof *all);
    for (size_t i = 0; i < events->count; i++)
        all[i] = (struct claim){.event = events->items[i], .by_thread = true};
    sweep(pairing, all, events->count, true);
    sweep(pairing, all, events->count, false);
    for (size_t i = 0; i < events->count; i++) {
        if (all[i].judgement.standing >= STANDING_DOUBTFUL)
            VEC_PUSH(*claims, all[i]);
    }
    free(all);
}

static int compare_by_test(const void *left, const void *right)
{
    const struct event *a = *(struct event *const *)left, *b = *(struct event *const *)right;
    uint32_t one = event_party(a, false)->head->id, other = event_party(b, false)->head->id;
    return one != other ? COMPARE(one, other) : COMPARE(a->seq, b->seq);
}

static void find_within_tests(const struct pairing *pairing, event_list *events, uint64_t baseline,
                              claim_list *claims)
{
    VEC_SORT(*events, compare_by_test);
    for (size_t first = 0, end = 0; first < events->count; first = end) {
        while (end < events->count &&
               event_party(events->items[end], false) == event_party(events->items[first], false))
            end++;
        find_between_threads(pairing, &(event_list){events->items + first, end - first, 0},
                             baseline, claims);
    }
    VEC_SORT(*events, compare_events);
}

/* Under another harness, named tests may run at once like libtest's; other threads keep clocks. */
static void find_among_named(const struct pairing *pairing, const event_list *events,
                             uint64_t baseline, claim_list *claims)
{
    size_t kept = claims->count;
    find_between_threads(pairing, events, baseline, claims);
    for (size_t i = kept; i < claims->count; i++) {
        const struct party *one = claims->items[i].event->test;
        const struct party *other = claims->items[i].partner->test;
        if (!one || !other || one == other)
            claims->items[kept++] = claims->items[i];
    }
    claims->count = kept;

    event_list in_tests = {0};
    VEC_EACH (event, *events) {
        if ((*event)->test)
            VEC_PUSH(in_tests, *event);
    }
    if (!pairing->for_memory)
        expect_within_tests(&in_tests);
    find_between_tests(pairing, &in_tests, claims);
    VEC_FREE(in_tests);
}

void pairs_find(const struct pairing *pairing, const event_list *events, claim_list *claims)
{
    event_list concurrent = {0};
    VEC_EACH (event, *events) {
        if ((*event)->seq > (*event)->thread->image->threaded && !event_is_harness(*event))
            VEC_PUSH(concurrent, *event);
    }
    uint64_t baseline = pairs_baseline(&concurrent);
    if (concurrent.count && image_is_libtest(concurrent.items[0]->thread->image)) {
        find_within_tests(pairing, &concurrent, baseline, claims);
        if (!pairing->for_memory)
            expect_within_tests(&concurrent);
        find_between_tests(pairing, &concurrent, claims);
    } else if (concurrent.count && concurrent.items[0]->thread->image->tests.count) {
        find_among_named(pairing, &concurrent, baseline, claims);
    } else {
        find_between_threads(pairing, &concurrent, baseline, claims);
    }
    VEC_FREE(concurrent);
}
