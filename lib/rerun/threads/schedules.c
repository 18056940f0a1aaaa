#include "rerun/threads/schedules.h"

/* A party that never ends has met a paused write once it has read. One that writes goes on for as
 * long as it is let, or the paused one would race with its next write. */
struct step value_step(const struct races *among, const struct touch *touch, bool for_child,
                       bool by_thread)
{
    struct step step = step_after(among->locksets, touch->access, touch->name, by_thread);
    enum point meeting = touch->access->kind != ACCESS_KIND_WRITE ? POINT_END
                         : for_child                              ? POINT_CHILD
                                                                  : POINT_READ;
    step.meets = among->image->is_endless ? 1U << meeting : 0;
    return step;
}

static struct step memory_step(const struct race *race, const struct touch *touch, bool by_thread)
{
    bool writes = touch->access->kind == ACCESS_KIND_WRITE;
    struct step step = writes ? step_inside_move(touch->access, by_thread)
                              : step_after(NULL, touch->access, touch->name, by_thread);
    if (race->among->image->is_endless) {
        step.meets = writes ? 1U << POINT_READ | 1U << POINT_CHILD : 1U << POINT_MOVE;
        step.resource = writes ? race->name : step.resource;
    }
    return step;
}

struct step pair_step(const struct race *race, const struct touch *touch, uint32_t call,
                      bool by_thread)
{
    struct step step = race->kind == RACE_MEMORY
                           ? memory_step(race, touch, by_thread)
                           : value_step(race->among, touch, race->kind == RACE_INHERIT, by_thread);
    step.ordinal += call;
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
