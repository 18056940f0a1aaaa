/* Taking up a plan, sorting threads into its groups, and following their accesses. */
#include "runtime/scheduler/scheduler.h"

#include "runtime/core/environment.h"
#include "runtime/core/text.h"
#include "runtime/hosts/gtest_narrow.h"
#include "runtime/hosts/libtest.h"
#include "runtime/hosts/rust_env_lock.h"
#include "runtime/scheduler/controls.h"
#include "runtime/scheduler/pause.h"
#include "runtime/scheduler/steps.h"
#include "runtime/scheduler/watch.h"
#include "trace/question.h"

static const struct plan *map_plan(const char *path)
{
    size_t size;
    const struct plan *plan = path && *path ? platform_map_file(path, &size) : NULL;
    bool is_whole = plan && size >= sizeof *plan && plan->magic == PLAN_MAGIC && plan->size == size;
    return is_whole && plan->party_count ? plan : NULL;
}

static bool is_meant_for_this_process(const struct plan *plan)
{
    bool names_tests = plan->harness || *plan_text(plan, plan_parties(plan)[0].test);
    if (names_tests && platform_host_flags() & (HOST_LIBTEST | HOST_MIMIC)) {
        if (!environment_get("ENVRACE_NARROWED")) {
            libtest_narrow(plan);
            return false;
        }
    } else if (strcmp(text_base_name(runtime.executable), plan_text(plan, plan->program)) != 0) {
        return false;
    } else if (plan->harness == HOST_GTEST && !environment_get("ENVRACE_NARROWED")) {
        gtest_narrow(plan);
        return false;
    } else if (plan->harness == HOST_PYTEST) {
        return true; /* it may be only a wrapper, so the plug-in withdraws the plan */
    }
    environment_set_own("ENVRACE_PLAN", "");
    return true;
}

void scheduler_load(void)
{
    const char *path = environment_get("ENVRACE_PLAN");
    const struct plan *plan = map_plan(path);
    scheduler.plan_key = plan ? plan_key(path) : 0;
    /* Only reruns are quiet. The library is asked to watch them only where the kernel does not. */
    if (plan && plan->flags & PLAN_QUIET && !environment_get(KEEPER_VARIABLE))
        platform_note_sandbox();
    if (!plan || runtime.image_flags & IMAGE_BUILD_TOOL || !is_meant_for_this_process(plan))
        return;
    scheduler.plan = plan;
    scheduler.actors = platform_map(MOST_ACTORS * sizeof *scheduler.actors);
    scheduler.groups = platform_map((plan->group_count + 1) * sizeof *scheduler.groups);
    scheduler.passes = platform_map((plan->step_count + 1) * sizeof *scheduler.passes);
    if (!scheduler.actors || !scheduler.groups || !scheduler.passes || !controls_start())
        return;
    steps_start();
    runtime.directed = true;
}

uint32_t scheduler_moment(void)
{
    return PEEK(scheduler.moment);
}

static void add_actor(struct thread *thread, uint32_t group, uint32_t family)
{
    latch_take(&scheduler.latch);
    uint32_t count = PEEK(scheduler.actor_count), index = 0;
    while (index < count && PEEK(scheduler.actors[index].state) != ACTOR_ABSENT)
        index++;
    thread->actor = index < MOST_ACTORS ? &scheduler.actors[index] : NULL;
    if (thread->actor) {
        *thread->actor = (struct actor){.state = ACTOR_RUNNING,
                                        .group = group,
                                        .thread = thread->id,
                                        .family = family || thread->id == 1 ? family : thread->id,
                                        .passes_group_on = group != NO_GROUP};
        atomic_store(&scheduler.actor_count, index == count ? count + 1 : count);
    }
    atomic_fetch_add(&scheduler.progress, 1);
    latch_drop(&scheduler.latch);
}

/* Make SELF the head of the party with its lineage, or else with the name TEST, if there is one. */
static bool join_group(struct thread *self, const char *test)
{
    const struct plan *plan = scheduler.plan;
    for (uint32_t i = 0; i < plan->party_count; i++) {
        const struct plan_party *party = &plan_parties(plan)[i];
        if (party->group == NO_GROUP || self->actor->heads_party ||
            (party->lineage ? party->lineage != (self->span ? self->span : self->lineage)
                            : !test || strcmp(plan_text(plan, party->test), test) != 0))
            continue;
        atomic_fetch_add(&scheduler.groups[party->group].parties_running, 1);
        atomic_store(&self->actor->group, party->group);
        self->actor->heads_party = true;
        self->actor->passes_group_on = !party->lineage;
        scheduler_note(self, (struct note){SCHEDULER_JOINED, .peer = party->group});
        return !party->lineage;
    }
    return false;
}

void scheduler_thread_prepared(struct thread *self, struct thread *child)
{
    if (!runtime.directed)
        return;
    bool inherits = self->actor && self->actor->passes_group_on;
    add_actor(child, inherits ? PEEK(self->actor->group) : NO_GROUP,
              self->actor ? self->actor->family : 0);
}

void scheduler_thread_abandoned(struct thread *child)
{
    if (runtime.directed && child->actor)
        atomic_store(&child->actor->state, ACTOR_ABSENT);
}

void scheduler_thread_begins(struct thread *self)
{
    if (runtime.directed && !self->actor)
        add_actor(self, NO_GROUP, 0);
    if (!runtime.directed || !self->actor)
        return;
    atomic_store(&self->actor->os_id, platform_thread_id());
    scheduler_note(self, (struct note){SCHEDULER_THREAD, .peer = (uint32_t)platform_thread_id()});
    join_group(self, NULL);
    pause_here(self, HOLD_ELSEWHERE, false);
}

bool scheduler_plans_trials(void)
{
    return runtime.directed && scheduler.plan->harness == HOST_MIMIC;
}

const char *scheduler_planned_test(const char *name)
{
    for (uint32_t i = 0; i < scheduler.plan->party_count; i++) {
        uint32_t test = plan_parties(scheduler.plan)[i].test;
        if (plan_names(test, name, strlen(name)))
            return plan_text(scheduler.plan, test);
    }
    return NULL;
}

void scheduler_test_begins(struct thread *self, const char *name)
{
    if (!runtime.directed || !self->actor)
        return;
    /* Where tests run one at a time, no other could take its turn meanwhile. */
    if (join_group(self, name) && !(runtime.host_flags & (HOST_GTEST | HOST_PYTEST)))
        pause_until_first_turn(self);
    pause_here(self, HOLD_ELSEWHERE, false);
    controls_switch(PEEK(self->actor->group));
}

void scheduler_test_ends(struct thread *self)
{
    struct actor *actor = runtime.directed ? self->actor : NULL;
    if (actor)
        pause_miss_in_python(self);
    if (actor && actor->point_is_due)
        pause_here(self, HOLD_AT_POINT, false);
    if (!actor || !actor->heads_party)
        return;
    steps_end_party(self);
    actor->heads_party = actor->passes_group_on = false;
    atomic_store(&actor->group, NO_GROUP);
}

void scheduler_thread_ends(struct thread *self)
{
    struct actor *actor = runtime.directed ? self->actor : NULL;
    if (!actor)
        return;
    thread_leave(self);
    scheduler_wake_begins(NULL, (uintptr_t)platform_thread_handle(), WAIT_JOIN);
    self->busy = true;
    scheduler_test_ends(self);
    atomic_fetch_add(&scheduler.progress, 1);
    atomic_store(&actor->state, ACTOR_ABSENT);
}

void scheduler_before_fork(struct thread *self)
{
    if (self->actor &&
        steps_count(self, 1U << POINT_ARRIVAL, 0, FORK_RESOURCE, strlen(FORK_RESOURCE)))
        self->actor->point_is_due = true;
    scheduler_before_access(self, "", 0);
}

void scheduler_after_fork(struct thread *self)
{
    if (runtime.directed && self->actor)
        atomic_store(&self->actor->os_id, platform_thread_id());
}

static bool names_a_steps_resource(const char *name, size_t length)
{
    for (uint32_t i = 0; i < scheduler.plan->step_count; i++) {
        if (plan_names(plan_steps(scheduler.plan)[i].resource, name, length))
            return true;
    }
    return false;
}

/* Whether GROUP was to be paused at a call on NAME that goes through Rust's std. */
static bool goes_through_std(uint32_t group, const char *name, size_t length)
{
    for (uint32_t i = 0; i < scheduler.plan->step_count; i++) {
        const struct plan_step *step = &plan_steps(scheduler.plan)[i];
        if (step->group == group && step->under_std_lock &&
            plan_names(step->resource, name, length))
            return true;
    }
    return false;
}

void scheduler_before_write(struct thread *self, const char *name, size_t length)
{
    struct actor *actor = self->actor;
    if (!actor)
        return;
    actor->is_helper_at_write = actor->passes_group_on && !actor->heads_party;
    scheduler_before_access(self, name, length);
    actor->is_helper_at_write = false;
}

void scheduler_before_access(struct thread *self, const char *name, size_t length)
{
    struct actor *actor = self->actor;
    if (!actor)
        return;
    if (scheduler.plan->flags & PLAN_LATE_GATE)
        actor->reached_resource |= names_a_steps_resource(name, length);
    bool arrives = steps_count(self, 1U << POINT_ARRIVAL, 0, name, length);
    bool steps_out = arrives ? plan_steps(scheduler.plan)[PEEK(scheduler.step)].under_std_lock
                             : actor->is_helper_at_write && actor_must_yield(actor) &&
                                   goes_through_std(PEEK(actor->group), name, length);
    uint32_t hold = steps_out ? rust_env_lock_step_out() : 0;
    actor->point_is_due |= arrives;
    pause_here(self, HOLD_ELSEWHERE, true);
    if (hold)
        rust_env_lock_step_in(hold);
    controls_switch(PEEK(actor->group));
    controls_before_access(PEEK(actor->group), name, length);
    watch_access(self, name, length);
}

void scheduler_access(struct thread *self, enum access_op op, enum access_effect effect,
                      const char *name, size_t length)
{
    struct actor *actor = self->actor;
    if (!actor)
        return;
    enum libc_kind libc = runtime.description.libc;
    if (point_of_op(op) == POINT_WRITE)
        pause_miss_in_python(self);
    controls_after_access(PEEK(actor->group), op, name, length);
    if (steps_count(self, points_passed(libc, op, effect, true),
                    points_passed(libc, op, effect, false), name, length)) {
        actor->point_is_due = true;
        if (plan_steps(scheduler.plan)[PEEK(scheduler.step)].under_std_lock &&
            rust_env_lock_ask_for_wake())
            return;
    }
    pause_here(self, HOLD_ELSEWHERE, true);
}
