#include "runtime/scheduler/steps.h"

#include "runtime/core/tool_link.h"
#include "runtime/scheduler/call_sites.h"
#include "runtime/scheduler/controls.h"

/* Someone has passed the point of the step under way, and has yet to pause there. */
static bool point_is_due;

/* Whether step INDEX waits for the end of a group that may never end. Such a step counts as done
 * once the group has met the step before. */
static bool is_endless(uint32_t index)
{
    const struct plan *plan = scheduler.plan;
    return plan->flags & PLAN_ENDLESS && index && index < plan->step_count &&
           plan_steps(plan)[index].point == POINT_END;
}

void steps_tell_tool(void)
{
    static _Atomic bool is_told;
    if (scheduler.plan->flags & PLAN_ENDLESS && !atomic_exchange(&is_told, true))
        tool_link_send_reached(scheduler.plan_key);
}

static bool step_is_done(uint32_t index)
{
    const struct plan_step *step = &plan_steps(scheduler.plan)[index];
    if (is_endless(index) && (scheduler.passes[index] || !step[-1].meets))
        return true;
    return !atomic_load(&scheduler.groups[step->group].parties_left) ||
           (step->point != POINT_END && scheduler.passes[index] >= step->ordinal);
}

static void give_turn(uint32_t group)
{
    if (!atomic_exchange(&scheduler.groups[group].has_had_turn, 1))
        platform_wake_all(&scheduler.groups[group].has_had_turn);
}

static void renew_time(void)
{
    atomic_store(&scheduler.deadline, 0);
    atomic_store(&scheduler.renewals, 0);
    atomic_store(&scheduler.has_timed_out, false);
    atomic_store(&scheduler.turn_moved_at, platform_now());
}

/* The latch is held. The steps before STEP are over. */
static void advance_from(struct thread *self, uint32_t step)
{
    const struct plan *plan = scheduler.plan;
    while (step < plan->step_count && !point_is_due && step_is_done(step))
        step++;
    if (step == PEEK(scheduler.step))
        return;
    scheduler_note(self, (struct note){SCHEDULER_STEP, .peer = step});
    if (step < plan->step_count)
        controls_switch(plan_steps(plan)[step].group);
    renew_time();
    atomic_fetch_add(&scheduler.progress, 1);
    atomic_store(&scheduler.step, step);
    if (step < plan->step_count)
        give_turn(plan_steps(plan)[step].group);
    for (uint32_t group = 0; step == plan->step_count && group < plan->group_count; group++)
        give_turn(group);
    platform_wake_all(&scheduler.step);
    if (step == plan->step_count)
        steps_tell_tool();
}

void steps_start(void)
{
    const struct plan *plan = scheduler.plan;
    for (uint32_t i = 0; i < plan->party_count; i++) {
        if (plan_parties(plan)[i].group != NO_GROUP)
            atomic_fetch_add(&scheduler.groups[plan_parties(plan)[i].group].parties_left, 1);
    }
    for (uint32_t group = 0; group < plan->group_count; group++) {
        if (plan->flags & PLAN_BY_ARRIVAL)
            POKE(scheduler.groups[group].parties_left, 1);
        if (!plan->step_count || group == scheduler_turn())
            POKE(scheduler.groups[group].has_had_turn, 1);
    }
    renew_time();
}

bool steps_count(struct thread *self, unsigned named_points, unsigned other_points,
                 const char *name, size_t length)
{
    const struct plan *plan = scheduler.plan;
    uint32_t group = PEEK(self->actor->group);
    bool by_arrival = plan->flags & PLAN_BY_ARRIVAL;
    if (group == NO_GROUP && !(by_arrival && PEEK(runtime.threaded)))
        return false;
    latch_take(&scheduler.latch);
    uint32_t current = PEEK(scheduler.step);
    bool completes = false;
    for (uint32_t i = current; i < plan->step_count; i++) {
        const struct plan_step *step = &plan_steps(plan)[i];
        if (step->point == POINT_END ||
            (by_arrival ? i != current || !group || !call_sites_admit(self, i)
                        : step->group != group))
            continue;
        unsigned points = plan_names(step->resource, name, length) ? named_points : other_points;
        if (points >> step->point & 1 && ++scheduler.passes[i] == step->ordinal && i == current)
            completes = true;
    }
    if (is_endless(current) && group == scheduler_turn()) {
        const struct plan_step *before = &plan_steps(plan)[current - 1];
        if ((plan_names(before->resource, name, length) ? named_points : other_points) &
            before->meets) {
            scheduler.passes[current]++;
            advance_from(self, current);
        }
    }
    if (completes && by_arrival && group == NO_GROUP) {
        atomic_store(&self->actor->group, plan_steps(plan)[current].group);
        scheduler_note(self, (struct note){SCHEDULER_JOINED, .peer = PEEK(self->actor->group)});
    }
    if (completes && current + 1 == plan->step_count) {
        advance_from(self, current);
        completes = false;
    }
    point_is_due |= completes;
    latch_drop(&scheduler.latch);
    return completes;
}

void steps_reach_point(struct thread *self)
{
    latch_take(&scheduler.latch);
    point_is_due = false;
    /* Noted before the others are let go, so that all they do falls within the pause. */
    scheduler_note(self,
                   (struct note){SCHEDULER_HOLD, HOLD_AT_POINT, .peer = PEEK(scheduler.step)});
    advance_from(self, PEEK(scheduler.step));
    latch_drop(&scheduler.latch);
}

void steps_miss_point(struct thread *self)
{
    latch_take(&scheduler.latch);
    point_is_due = false;
    advance_from(self, PEEK(scheduler.step));
    latch_drop(&scheduler.latch);
}

void steps_end_party(struct thread *self)
{
    struct group *group = &scheduler.groups[PEEK(self->actor->group)];
    latch_take(&scheduler.latch);
    atomic_fetch_sub(&group->parties_running, 1);
    if (PEEK(group->parties_left))
        atomic_fetch_sub(&group->parties_left, 1);
    if (PEEK(self->actor->group) == scheduler_turn())
        renew_time();
    advance_from(self, PEEK(scheduler.step));
    latch_drop(&scheduler.latch);
    if (atomic_exchange(&group->is_taken, 0))
        platform_wake_all(&group->is_taken);
}

/* Whether GROUP has only single threads, which all wait, as a pool's do for a test's task. */
static bool is_idle(uint32_t group)
{
    EACH_ACTOR (actor) {
        if (PEEK(actor->group) == group && PEEK(actor->state) != ACTOR_ABSENT &&
            (PEEK(actor->passes_group_on) || !actor_is_waiting(actor)))
            return false;
    }
    return true;
}

void steps_skip_absent(struct thread *self)
{
    const uint64_t starting_nanoseconds = 1000000000;
    latch_take(&scheduler.latch);
    uint32_t turn = scheduler_turn();
    uint64_t waited = platform_now() - PEEK(scheduler.turn_moved_at);
    if (turn != NO_GROUP && waited > scheduler.plan->patience &&
        (PEEK(scheduler.groups[turn].parties_running)
             ? is_idle(turn)
             : waited > scheduler.plan->patience + starting_nanoseconds))
        advance_from(self, PEEK(scheduler.step) + 1);
    latch_drop(&scheduler.latch);
}
