#include "rerun/threads/schedules.h"

enum {
    MOST_STATES = 6
};

/* Where a party that may never end has met ACCESS. One that writes a value goes on for as long as
 * it is let, or the paused one would race with its next write. */
static unsigned points_meeting(const struct race *race, const struct access *access)
{
    if (access->kind != ACCESS_KIND_WRITE)
        return 1U << (race->kind == RACE_MEMORY ? POINT_MOVE : POINT_END);
    return (race->kind == RACE_INHERIT ? 0 : 1U << POINT_READ) |
           (race->kind == RACE_VALUE ? 0 : 1U << POINT_CHILD);
}

struct step pair_step(const struct race *race, const struct touch *touch, uint32_t call,
                      bool by_thread)
{
    const struct access *access = touch->access;
    bool is_memory = race->kind == RACE_MEMORY;
    struct step step =
        is_memory && access->kind == ACCESS_KIND_WRITE
            ? step_inside_move(access, by_thread)
            : step_after(is_memory ? NULL : race->among->locksets, access, touch->name, by_thread);
    step.ordinal += call;
    if (race->among->image->is_endless) {
        step.meets = points_meeting(race, access);
        step.resource = step.point == POINT_MOVE ? race->name : step.resource;
    }
    return step;
}

/* As hash_site() in the library's call_sites.c. */
static uint64_t hash_site(const struct access *access)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < access->depth; i++) {
        const struct module *module =
            image_module(access->thread->image, access->frames[i] - 1, access->seq);
        if (module && module->record->head.flags & MODULE_MAIN)
            hash = hash_mix(hash, access->frames[i] - module->record->bias);
    }
    return hash | 1;
}

struct schedule pair_schedule_by_arrival(const struct race *race, const struct touch *paused,
                                         const struct touch *running)
{
    struct schedule schedule = {.flags = PLAN_BY_ARRIVAL, .group_count = 2};
    const struct touch *ends[] = {paused, running};
    for (uint32_t group = 0; group < COUNT_OF(ends); group++) {
        struct step step = pair_step(race, ends[group], 0, true);
        step.ordinal = 1;
        schedule_add_party(&schedule, NO_GROUP, &ends[group]->access->thread->self);
        if (race->among->image->host & HOST_GO)
            VEC_LAST(schedule.parties).lineage = hash_site(ends[group]->access);
        schedule_add_step(&schedule, group, step);
    }
    return schedule;
}

/* What one party does with the resource. */
static touch_list touches_of(const struct race *race, const struct party *party, bool by_thread)
{
    touch_list own = {0};
    VEC_EACH (touch, race->history->touches) {
        if (touch_party(*touch, by_thread) == party && (*touch)->test == (*touch)->access->test &&
            !(*touch)->is_unlikely)
            VEC_PUSH(own, *touch);
    }
    return own;
}

static const struct touch *first_change(const struct race *race, const touch_list *touches,
                                        bool by_thread)
{
    VEC_EACH (touch, *touches) {
        if (touch_writes(*touch, by_thread) && (*touch)->access->value != race->history->initial)
            return *touch;
    }
    return NULL;
}

static void add_distinct(schedule_list *schedules, struct schedule schedule)
{
    VEC_EACH (known, *schedules) {
        bool is_same = known->flags == schedule.flags &&
                       known->steps.count == schedule.steps.count &&
                       known->parties.count == schedule.parties.count;
        for (size_t i = 0; is_same && i < schedule.parties.count; i++)
            is_same = known->parties.items[i].lineage == schedule.parties.items[i].lineage &&
                      known->parties.items[i].test == schedule.parties.items[i].test;
        for (size_t i = 0; is_same && i < schedule.steps.count; i++)
            is_same = known->steps.items[i].point == schedule.steps.items[i].point &&
                      known->steps.items[i].ordinal == schedule.steps.items[i].ordinal;
        if (is_same) {
            schedule_free(&schedule);
            return;
        }
    }
    VEC_PUSH(*schedules, schedule);
}

/* CUT's party stops at FIRST, the writer comes to WRITE, and CUT's party goes on. */
static void add_split(const struct race *race, const struct touch *cut, struct step first,
                      const struct touch *write, bool by_thread, schedule_list *schedules)
{
    struct schedule schedule =
        pair_schedule(touch_party(cut, by_thread), first, touch_party(write, by_thread));
    schedule.steps.count = 1;
    schedule_add_step(&schedule, 1, pair_step(race, write, 0, by_thread));
    schedule_run_to_end(&schedule, 0);
    add_distinct(schedules, schedule);
}

/* The other's write comes between a touch of OWN's and its next read. */
static void add_splits(const struct race *race, const touch_list *own, const struct touch *write,
                       bool after_write, bool by_thread, schedule_list *schedules)
{
    size_t added = 0;
    for (size_t i = 0; write && i < own->count && added < 2; i++) {
        const struct touch *touch = own->items[i];
        bool reads_next =
            i + 1 < own->count && own->items[i + 1]->access->kind != ACCESS_KIND_WRITE;
        if (touch_writes(touch, by_thread) != after_write ||
            (!reads_next && touch->access->calls == 1))
            continue;
        add_split(race, touch, pair_step(race, touch, 0, by_thread), write, by_thread, schedules);
        added++;
    }
}

/* RUNNING runs whole in each state that OWN's party passes through. False if some are left out.
 */
static bool add_states(const struct race *race, const touch_list *own, const struct party *running,
                       bool by_thread, schedule_list *schedules)
{
    uint64_t seen[MOST_STATES];
    size_t count = 0;
    VEC_EACH (touch, *own) {
        uint64_t value = (*touch)->access->value;
        bool is_new = touch_writes(*touch, by_thread) && value != (*touch)->expected[by_thread];
        for (size_t i = 0; i < count; i++)
            is_new &= seen[i] != value;
        if (!is_new || (count && value == race->history->initial))
            continue;
        if (count == MOST_STATES)
            return false;
        seen[count++] = value;
        add_distinct(schedules, pair_schedule(touch_party(*touch, by_thread),
                                              pair_step(race, *touch, 0, by_thread), running));
    }
    return true;
}

bool pair_schedules_harmful(const struct race *race, const struct touch *write,
                            const struct touch *other, bool by_thread, schedule_list *schedules)
{
    const struct touch *ends[] = {write, other};
    const struct party *parties[] = {touch_party(write, by_thread), touch_party(other, by_thread)};
    bool is_whole = true;
    if (race->kind != RACE_MEMORY && race->history) {
        touch_list own[] = {touches_of(race, parties[0], by_thread),
                            touches_of(race, parties[1], by_thread)};
        const struct touch *changes[] = {first_change(race, &own[0], by_thread),
                                         first_change(race, &own[1], by_thread)};
        for (int end = 0; end < 2; end++)
            add_splits(race, &own[end], changes[1 - end], true, by_thread, schedules);
        for (int end = 0; end < 2; end++)
            is_whole &= add_states(race, &own[end], parties[1 - end], by_thread, schedules);
        for (int end = 0; end < 2; end++)
            add_splits(race, &own[end], changes[1 - end], false, by_thread, schedules);
        VEC_FREE(own[0]);
        VEC_FREE(own[1]);
    }
    /* A party may also fail because it needs the other's write to come first. */
    for (int end = 0; end < 2; end++) {
        const struct touch *paused = ends[end], *running = ends[1 - end];
        struct step step = pair_step(race, paused, 0, by_thread);
        add_distinct(schedules, pair_schedule(parties[end], step, parties[1 - end]));
        /* One that holds Rust's lock at its access cannot be kept waiting there. */
        if (!by_thread || lockset_has_std_lock(race->among->locksets, running->access))
            continue;
        /* On its way the reader may need the writer's lock, so it goes first, to the brink. */
        if (race->kind == RACE_VALUE && running->access->kind == ACCESS_KIND_READ)
            add_split(race, running, step_before(running->access, true), paused, true, schedules);
        /* The paused one may need something from the other first, through a pipe or a flag. */
        struct schedule late = pair_schedule(parties[end], step, parties[1 - end]);
        late.flags = PLAN_LATE_GATE;
        add_distinct(schedules, late);
    }
    return is_whole;
}

void schedules_free(schedule_list *schedules)
{
    VEC_EACH (schedule, *schedules)
        schedule_free(schedule);
    VEC_FREE(*schedules);
}

static bool is_in_pool_with(const struct thread *one, const struct thread *other)
{
    const struct record_thread_start *a = one->start, *b = other->start;
    return a && b && one->parent == other->parent && a->routine == b->routine &&
           a->frame_count == b->frame_count &&
           memcmp(start_frames(a), start_frames(b), a->frame_count * sizeof(uint64_t)) == 0;
}

const struct party *party_stand_in(const struct party *party, size_t turn)
{
    const struct thread *head = party->head;
    if (!turn || party != &head->self || !(head->image->host & HOST_RUST) || thread_is_test(head))
        return party;
    party_list pool = {0};
    size_t own = 0;
    VEC_EACH (thread, head->image->threads) {
        if (*thread == head)
            own = pool.count;
        if (is_in_pool_with(head, *thread))
            VEC_PUSH(pool, &(*thread)->self);
    }
    const struct party *chosen = pool.count ? pool.items[(own + turn) % pool.count] : party;
    VEC_FREE(pool);
    return chosen;
}
