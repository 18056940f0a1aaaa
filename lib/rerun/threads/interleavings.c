#include "rerun/threads/interleavings.h"

#include "rerun/experiment.h"
#include "rerun/threads/schedules.h"

enum {
    STEPS_PER_ORDER = 256 /* most ways to stop many threads show nothing new */
};

struct finder {
    struct settler *settler;
    struct interleaving order; /* as far as it has been chosen */
    interleaving_list *found;
    size_t limit;
    size_t steps_left;
};

/* The latest of ORDER's first COUNT stops that is STRAND's, or NULL. */
static const struct stop *last_stop(const struct interleaving *order, size_t count,
                                    const struct strand *strand)
{
    while (count && order->stops[count - 1].strand != strand)
        count--;
    return count ? &order->stops[count - 1] : NULL;
}

/* The worst conflict of TOUCH, which is OWN's, with the other threads of ORDER. */
static enum conflict conflict_in(struct settler *settler, const struct interleaving *order,
                                 const struct strand *own, const struct touch *touch,
                                 struct witness *witness)
{
    enum conflict worst = CONFLICT_NONE;
    for (size_t i = order->depth + 1; i-- > 0 && !worst;) {
        if (order->stops[i].strand != own)
            worst = strand_conflict(settler, touch, order->stops[i].strand, witness);
    }
    return worst;
}

/* Of TOUCH, which is OWN's, with the other threads of ORDER. KNOWN has the verdicts so far. */
static void add_witnesses_of(struct settler *settler, struct interleaving *order,
                             const struct strand *own, const struct touch *touch, struct map *known)
{
    struct witness witness;
    if (!conflict_in(settler, order, own, touch, &witness))
        return;
    if (set_add(known, witness_verdict(settler, witness)))
        VEC_PUSH(order->witnesses, witness);
    /* A thread and its child may both read the resource, which makes two races. */
    for (const struct stop *stop = order->stops; stop <= order->stops + order->depth; stop++) {
        VEC_EACH (other, stop->strand->touches) {
            if (stop->strand != own && touches_conflict(settler, touch, *other, &witness) &&
                set_add(known, witness_verdict(settler, witness)))
                VEC_PUSH(order->witnesses, witness);
        }
    }
}

/* For each race, by the latest write that STOP's thread has made there, or its next touch. */
static void add_witnesses(struct settler *settler, struct interleaving *order, struct stop stop,
                          struct map *known)
{
    const touch_list *own = &stop.strand->touches;
    size_t made = 1;
    while (own->items[made - 1] != stop.touch)
        made++;
    for (size_t i = 0; i < own->count; i++) {
        const struct touch *touch = own->items[i < made ? made - 1 - i : i];
        if (!i || i >= made || touch_writes(touch, true))
            add_witnesses_of(settler, order, stop.strand, touch, known);
    }
}

static void add(struct finder *finder, struct interleaving order)
{
    struct map known = {0};
    for (size_t i = 0; i < order.depth; i++)
        add_witnesses(finder->settler, &order, order.stops[i], &known);
    map_free(&known);
    VEC_PUSH(*finder->found, order);
}

/* For two threads that depend on each other in other ways than through the resource. */
static void add_detours(struct finder *finder, struct interleaving order, struct witness witness)
{
    struct stop first = order.stops[0], other = order.stops[1];
    const struct touch *running = first.touch == witness.write ? witness.other : witness.write;
    /* One that holds Rust's lock at its access cannot be kept waiting there. */
    if (lockset_has_std_lock(finder->settler->races->locksets, running->access))
        return;
    /* The paused one may need something from the other first, through a pipe or a flag. */
    order.gates_late = true;
    add(finder, order);
    /* On its way the reader may need the writer's lock, so it goes first, to the brink. */
    if (running->access->kind == ACCESS_KIND_READ)
        add(finder, (struct interleaving){order.strands,
                                          {{other.strand, running, true}, first, other},
                                          .depth = 2,
                                          .conflict = order.conflict});
}

/* What a thread does before it starts the others does not count. */
static bool is_first_of_resource(struct settler *settler, const struct interleaving *order,
                                 struct stop stop)
{
    struct touch *const *first = stop.strand->touches.items;
    while (*first != stop.touch &&
           ((*first)->name != stop.touch->name ||
            !conflict_in(settler, order, stop.strand, *first, &(struct witness){0})))
        first++;
    return *first == stop.touch;
}

/* Whether a shallower order, or another of this depth, does all that the stop at INDEX adds. */
static bool is_needless(struct settler *settler, const struct interleaving *order, size_t index)
{
    const struct stop *stop = &order->stops[index], *next = stop + 1;
    const struct strand *last = order->stops[order->depth].strand;
    if (last_stop(order, order->depth + 1, stop->strand) != stop)
        return false;
    bool has_third = false;
    for (size_t i = 0; i < order->depth; i++)
        has_third |= order->stops[i].strand != stop->strand && order->stops[i].strand != last;
    if (!touch_writes(stop->touch, true))
        return has_third || (order->depth == 1 && !is_first_of_resource(settler, order, *stop) &&
                             !strand_goes_on(stop->strand, stop->touch));
    /* Two writers that only stand by can come to their stops in either order. */
    return next->strand != last && next->touch->name != stop->touch->name &&
           last_stop(order, order->depth, next->strand) == next &&
           !last_stop(order, index, stop->strand) && !last_stop(order, index + 1, next->strand) &&
           next->strand->thread->id < stop->strand->thread->id;
}

static void finish(struct finder *finder)
{
    struct interleaving order = finder->order;
    struct witness witness;
    for (size_t i = order.depth; i-- > 0;) {
        order.conflict = conflict_in(finder->settler, &order, order.stops[i].strand,
                                     order.stops[i].touch, &witness);
        if (!order.conflict || is_needless(finder->settler, &order, i))
            return;
    }
    if (finder->found->count == finder->limit) {
        finder->steps_left = 0;
        return;
    }
    add(finder, order);
    if (order.depth == 1 && order.conflict == CONFLICT_OPEN &&
        is_first_of_resource(finder->settler, &order, order.stops[0]))
        add_detours(finder, order, witness);
}

static void choose_next(struct finder *finder, size_t count);

/* STRAND moves after the first COUNT stops. */
static void move(struct finder *finder, size_t count, struct strand *strand)
{
    struct interleaving *order = &finder->order;
    const struct stop *before = last_stop(order, count, strand);
    if ((before && !strand_goes_on(strand, before->touch)) || !strand->partners.count ||
        (order->depth > 1 && !strand->interleaves))
        return;
    order->stops[count] = (struct stop){.strand = strand};
    if (count == order->depth)
        finish(finder);
    for (size_t i = 0; count < order->depth && i < strand->touches.count && finder->steps_left;
         i++) {
        const struct touch *touch = strand->touches.items[i];
        if (before && touch->access->seq <= before->touch->access->seq)
            continue;
        finder->steps_left--;
        order->stops[count].touch = touch;
        choose_next(finder, count + 1);
    }
}

/* A partner of a thread that has moved, or the partner of one, as where two writers meet a reader.
 */
static void choose_next(struct finder *finder, size_t count)
{
    const struct interleaving *order = &finder->order;
    struct map tried = {0};
    set_add(&tried, order->stops[count - 1].strand);
    for (size_t i = 0; i < 2 * count; i++) {
        VEC_EACH (partner, order->stops[i % count].strand->partners) {
            if (set_add(&tried, *partner))
                move(finder, count, *partner);
            for (size_t p = 0; i >= count && count < order->depth && p < (*partner)->partners.count;
                 p++) {
                if (set_add(&tried, (*partner)->partners.items[p]))
                    move(finder, count, (*partner)->partners.items[p]);
            }
        }
    }
    map_free(&tried);
}

bool interleavings_find(struct settler *settler, const struct strands *strands, unsigned depth,
                        size_t limit, interleaving_list *found)
{
    struct finder finder = {settler,
                            {strands, .depth = depth},
                            found,
                            limit,
                            limit < SIZE_MAX / STEPS_PER_ORDER ? limit * STEPS_PER_ORDER
                                                               : SIZE_MAX};
    VEC_EACH (strand, strands->all)
        move(&finder, 0, *strand);
    return finder.steps_left;
}

void interleavings_free(interleaving_list *list)
{
    VEC_EACH (order, *list)
        VEC_FREE(order->witnesses);
    VEC_FREE(*list);
}

/* ---- Schedules ---- */

/* A thread that is kept apart may well go on until the others have ended. So ORDER's last stops
 * once it has met them. */
static const struct touch *last_meeting(struct settler *settler, const struct interleaving *order)
{
    const struct strand *strand = order->stops[order->depth].strand;
    for (size_t i = strand->touches.count; order->conflict == CONFLICT_APART && i-- > 0;) {
        if (conflict_in(settler, order, strand, strand->touches.items[i], &(struct witness){0}))
            return strand->touches.items[i];
    }
    return NULL;
}

/* Whether STRAND's thread could spoil ORDER, and need not start any of its threads. */
static bool is_bystander(struct settler *settler, const struct interleaving *order,
                         const struct strand *strand)
{
    if (strand->thread->test != order->stops->strand->thread->test)
        return false;
    for (const struct stop *stop = order->stops; stop <= order->stops + order->depth; stop++) {
        for (const struct thread *thread = stop->strand->thread; thread; thread = thread->parent) {
            if (thread == strand->thread)
                return false;
        }
    }
    VEC_EACH (touch, strand->touches) {
        if (touch_writes(*touch, true) &&
            conflict_in(settler, order, strand, *touch, &(struct witness){0}))
            return true;
    }
    return false;
}

struct schedule interleaving_schedule(struct settler *settler, const struct interleaving *order)
{
    struct schedule schedule = {.flags = (order->conflict == CONFLICT_OPEN ? PLAN_PATIENT : 0) |
                                         (order->gates_late ? PLAN_LATE_GATE : 0)};
    bool for_child = order->witnesses.items[0].other->access->kind == ACCESS_KIND_CHILD;
    const struct touch *last = last_meeting(settler, order);
    for (size_t i = 0; i <= order->depth; i++) {
        struct stop stop = order->stops[i];
        const struct stop *before = last_stop(order, i, stop.strand);
        const struct touch *touch = stop.touch ? stop.touch : last;
        schedule_add_step(
            &schedule,
            before ? schedule.steps.items[before - order->stops].group
                   : schedule_add_party(&schedule, NEW_GROUP, &stop.strand->thread->self),
            !touch           ? (struct step){.point = POINT_END}
            : stop.is_before ? step_before(touch->access, true)
                             : value_step(settler->races, touch, for_child, true));
    }
    uint32_t groups = schedule.group_count;
    VEC_EACH (strand, order->strands->all) {
        if (!order->frees_others && schedule.parties.count < MOST_IN_CROWD &&
            is_bystander(settler, order, *strand))
            schedule_add_party(&schedule, NEW_GROUP, &(*strand)->thread->self);
    }
    size_t ends = schedule.group_count > groups ? order->depth : last ? 1 : 0;
    for (size_t i = 1; i <= ends; i++)
        schedule_run_to_end(&schedule, schedule.steps.items[order->depth - i].group);
    return schedule;
}
