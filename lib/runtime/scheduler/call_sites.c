#include "runtime/scheduler/call_sites.h"

#include "runtime/hosts/go_stack.h"
#include "runtime/record/stacks.h"
#include "runtime/scheduler/state.h"

static bool goes_by_site(void)
{
    return runtime.host_flags & HOST_GO && scheduler.plan->flags & PLAN_BY_ARRIVAL &&
           scheduler.plan->party_count == 2;
}

/* As hash_site() in the reruns' threads/schedules.c. */
static uint64_t hash_site(const struct cached_stack *stack)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < stack->depth; i++) {
        struct record_module module;
        if (platform_find_module((uintptr_t)stack->frames[i] - 1, &module) &&
            module.head.flags & MODULE_MAIN)
            hash = hash_mix(hash, stack->frames[i] - module.bias);
    }
    return hash | 1;
}

bool call_sites_admit(const struct thread *self, uint32_t party)
{
    return !goes_by_site() || party > 1 ||
           self->lineage == plan_parties(scheduler.plan)[party].lineage;
}

void call_sites_cast(struct thread *self, const struct caller *caller)
{
    if (!goes_by_site() || !self->actor)
        return;
    self->lineage = hash_site(go_stack(self, stacks_capture(self, caller)));
    /* The second party has come first. As a member of its group, it waits for its turn. */
    if (PEEK(self->actor->group) == NO_GROUP && !atomic_load(&scheduler.step) &&
        call_sites_admit(self, 1) && !call_sites_admit(self, 0)) {
        atomic_store(&self->actor->group, 1);
        scheduler_note(self, (struct note){SCHEDULER_JOINED, .peer = 1});
    }
}
