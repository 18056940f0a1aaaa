#include "runtime/scheduler/pause.h"

#include "runtime/hosts/python.h"
#include "runtime/hosts/python_pause.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/scheduler/controls.h"
#include "runtime/scheduler/steps.h"

enum {
    POLL_NS = 100000,
    SLOWEST_POLL_NS = 10000000,
    GRACE_NS = 500000,
    TIMED_GRACE_NS = 15000000, /* a wait with a time limit may only be a short sleep */
    POINT_GRACES = 4,          /* a thread at its point goes on only if no other can help */
    BYSTANDER_GRACES = 8,      /* and later still if the plan expects another to help */
    UNBEGUN_POLL_NS = 250000000,
    WAKER_NS = 100000000,
};

enum standstill {
    STILL_NOT,
    STILL_UNSIGNALLED, /* a thread outside the plan may yet send what the runner waits for */
    STILL_TIMED,
    STILL_FOR_GOOD
};

static bool has_turn(const struct actor *actor)
{
    uint32_t group = PEEK(actor->group);
    return group == scheduler_turn() ||
           (group == NO_GROUP && scheduler.plan->flags & PLAN_BY_ARRIVAL);
}

static bool is_out_of_play(const struct actor *actor)
{
    int state = atomic_load(&actor->state);
    return state == ACTOR_ABSENT || (state >= ACTOR_HELD && actor_must_yield(actor));
}

static bool someone_waits_for_std_lock(void)
{
    EACH_ACTOR (actor) {
        if (actor_is_waiting(actor) && lock_words_is_std_lock(PEEK(actor->object)))
            return true;
    }
    return false;
}

static bool waits_for_signal(const struct actor *actor)
{
    int kind = PEEK(actor->wait_kind);
    return kind == WAIT_CONDITION || kind == WAIT_SEMAPHORE || kind == WAIT_FUTEX;
}

/* By what the hooks have seen. A bystander's plain sleep counts only beside a blocked runner. */
static enum standstill standstill_in_hooks(void)
{
    bool timed = false, runner_waits = false, bystander_unknown = false;
    bool awaits_signal = true, has_sender = false;
    EACH_ACTOR (actor) {
        bool is_harness = runtime.host_flags & (HOST_LIBTEST | HOST_MIMIC) && actor->thread == 1;
        if (is_out_of_play(actor))
            continue;
        has_sender |= PEEK(actor->group) == NO_GROUP && !has_turn(actor) && !is_harness &&
                      (!actor_is_waiting(actor) || PEEK(actor->timed));
        if (actor_is_waiting(actor)) {
            bool is_runner = has_turn(actor) && !is_harness;
            awaits_signal &= !is_runner || waits_for_signal(actor);
            timed |= PEEK(actor->timed) && !is_harness && !actor_must_yield(actor);
            runner_waits |= is_runner;
        } else if (PEEK(actor->group) != scheduler_turn() && !is_harness) {
            bystander_unknown = true;
        } else {
            return STILL_NOT;
        }
    }
    if (!timed && !bystander_unknown)
        return STILL_FOR_GOOD;
    /* Once a step has been waited out in vain, more of the same is not likely to end otherwise. */
    bool is_patient = scheduler.plan->flags & PLAN_PATIENT && !PEEK(scheduler.has_timed_out);
    if (is_patient || !runner_waits)
        return STILL_NOT;
    return awaits_signal && has_sender ? STILL_UNSIGNALLED : STILL_TIMED;
}

/* A thread that has been woken is still inside its hook until it gets a CPU. */
static bool all_are_asleep(void)
{
    EACH_ACTOR (actor) {
        uint64_t id = PEEK(actor->os_id);
        if (!is_out_of_play(actor) && (!id || !platform_thread_asleep(id)))
            return false;
    }
    return true;
}

bool pause_is_gate(uintptr_t object)
{
    for (uint32_t i = atomic_load(&scheduler.gate_count); i-- > 0;) {
        if (PEEK(scheduler.gates[i]) == object)
            return true;
    }
    return false;
}

static void note_blocked(struct thread *self)
{
    latch_take(&scheduler.latch);
    EACH_ACTOR (actor) {
        if (!actor_is_waiting(actor) || !has_turn(actor) ||
            atomic_exchange(&actor->block_noted, true))
            continue;
        uintptr_t object = PEEK(actor->object);
        uint32_t count = PEEK(scheduler.gate_count);
        if (count < MOST_GATES && !pause_is_gate(object)) {
            POKE(scheduler.gates[count], object);
            atomic_store(&scheduler.gate_count, count + 1);
        }
        if (PEEK(actor->wait_kind) == WAIT_FILE_LOCK)
            POKE(scheduler.has_silent_gate, true);
        scheduler_note(self, (struct note){SCHEDULER_BLOCKED, (unsigned)PEEK(actor->wait_kind),
                                           PEEK(actor->timed) ? SCHEDULER_TIMED : 0, actor->thread,
                                           object, NULL});
    }
    latch_drop(&scheduler.latch);
}

/* A lock that soon gives up may then let its caller in, so that is waited for. Between a thread and
 * its own worker, such a limit is only there to end a hang. */
static bool rival_gives_up_soon(const struct actor *held, uint64_t now)
{
    EACH_ACTOR (actor) {
        int kind = PEEK(actor->wait_kind);
        bool is_rival = kind == WAIT_MUTEX || kind == WAIT_RWLOCK ||
                        (actor->family && held->family && actor->family != held->family);
        if (is_rival && actor_is_waiting(actor) && has_turn(actor) &&
            now < PEEK(actor->gives_up_at) + TIMED_GRACE_NS)
            return true;
    }
    return false;
}

/* A step's time starts when it first keeps a thread waiting. */
static bool is_overdue(uint64_t now)
{
    uint64_t unset = 0;
    atomic_compare_exchange_strong(&scheduler.deadline, &unset, now + scheduler.plan->patience);
    return unset && now > unset;
}

static uint64_t grace_for(const struct actor *actor, uint32_t step, enum standstill standstill,
                          bool at_point)
{
    if (standstill == STILL_UNSIGNALLED)
        return scheduler.plan->patience / 2;
    uint64_t grace = standstill == STILL_TIMED ? TIMED_GRACE_NS : GRACE_NS;
    uint32_t helper =
        step < scheduler.plan->step_count ? plan_steps(scheduler.plan)[step].hands_over : 0;
    if (helper)
        return helper == PEEK(actor->group) + 1 ? grace : grace * POINT_GRACES * BYSTANDER_GRACES;
    return at_point && PEEK(scheduler.held) > 1 ? grace * POINT_GRACES : grace;
}

/* A test's helper writes only if the test itself cannot go on. Else it might undo a change under a
 * lock that the test would have dropped without waiting for it. */
static bool head_can_go_on(const struct actor *helper)
{
    EACH_ACTOR (actor) {
        int state = atomic_load(&actor->state);
        if (PEEK(actor->heads_party) && PEEK(actor->group) == PEEK(helper->group) &&
            (state == ACTOR_RUNNING || (state == ACTOR_HELD && !PEEK(actor->is_at_point))))
            return true;
    }
    return false;
}

static enum go_reason hold(struct actor *actor, bool in_call, bool at_point)
{
    uint64_t still_since = 0, began = platform_now();
    uint32_t still_at = 0;
    for (;;) {
        uint32_t step = atomic_load(&scheduler.step), progress = atomic_load(&scheduler.progress);
        uint64_t now = platform_now();
        if (!actor_must_yield(actor))
            return GO_TURN;
        if (in_call && someone_waits_for_std_lock())
            return GO_HAND_OVER;
        if (is_overdue(now) && !rival_gives_up_soon(actor, now))
            return GO_TIMEOUT;

        enum standstill standstill = !at_point && actor->is_helper_at_write && head_can_go_on(actor)
                                         ? STILL_NOT
                                         : standstill_in_hooks();
        if (standstill == STILL_NOT || progress != still_at || !still_since) {
            still_since = standstill == STILL_NOT ? 0 : now;
            still_at = progress;
        } else if (now - still_since > grace_for(actor, step, standstill, at_point)) {
            if (!rival_gives_up_soon(actor, now) && all_are_asleep() &&
                atomic_load(&scheduler.progress) == progress) {
                actor->stalled_at = progress + 1;
                return GO_STALL;
            }
            still_since = now;
        }
        /* A long pause is polled less often, so that it leaves the CPU to the others. */
        uint64_t slowed = (now - began) / 16;
        platform_wait(&scheduler.step, step,
                      (uint64_t)POLL_NS * PEEK(scheduler.held) +
                          (slowed < SLOWEST_POLL_NS ? slowed : SLOWEST_POLL_NS));
    }
}

static bool is_worth_a_pause(const struct actor *actor, bool in_call)
{
    /* A test's other threads may serve its rivals too, so they wait only where they make an access.
     */
    if (!in_call && !actor->heads_party && !actor->has_reached_point)
        return false;
    if (scheduler.plan->flags & PLAN_LATE_GATE && !atomic_load(&scheduler.step) &&
        !actor->reached_resource)
        return false;
    bool nothing_moved = actor->stalled_at == atomic_load(&scheduler.progress) + 1 &&
                         !PEEK(scheduler.has_silent_gate);
    return actor_must_yield(actor) && !nothing_moved && !is_overdue(platform_now());
}

static bool is_due_in_python(void)
{
    const struct thread *self = thread_idle();
    return self && self->actor && self->actor->pauses_in_python;
}

static void pause_in_python(void)
{
    struct thread *self = thread_enter();
    self->actor->pauses_in_python = false;
    pause_here(self, HOLD_ELSEWHERE, false);
    thread_leave(self);
}

void pause_for_python(struct thread *self)
{
    static const struct python_pauser pauser = {is_due_in_python, pause_in_python};
    struct actor *actor = self->actor;
    if (!python_held_lock() || PEEK(actor->group) == NO_GROUP)
        return;
    /* Ahead of need, so that the very call that passes a point ends in an event. */
    if (!actor->is_followed_in_python)
        actor->is_followed_in_python = python_pause_follow(&pauser);
    actor->pauses_in_python = actor->point_is_due || is_worth_a_pause(actor, false);
}

void pause_miss_in_python(struct thread *self)
{
    if (self->actor->point_is_due && python_held_lock()) {
        self->actor->point_is_due = false;
        steps_miss_point(self);
    }
}

void pause_here(struct thread *self, enum hold_place place, bool in_call)
{
    struct actor *actor = self->actor;
    if (python_held_lock()) {
        if (in_call)
            pause_for_python(self);
        return;
    }
    actor->handing_over = false;
    if (actor->point_is_due) {
        actor->point_is_due = false;
        actor->has_reached_point = true;
        actor->point_step = PEEK(scheduler.step);
        place = HOLD_AT_POINT;
        steps_reach_point(self);
    } else if (place == HOLD_ELSEWHERE) {
        if (!is_worth_a_pause(actor, in_call))
            return;
        scheduler_note(self, (struct note){SCHEDULER_HOLD, place, .peer = PEEK(scheduler.step)});
    }
    controls_switch(scheduler_turn());
    atomic_fetch_add(&scheduler.held, 1);
    POKE(actor->is_at_point, place != HOLD_ELSEWHERE);
    atomic_store(&actor->state, ACTOR_HELD);
    enum go_reason reason = hold(actor, in_call, place != HOLD_ELSEWHERE);
    if (reason == GO_STALL || reason == GO_TIMEOUT)
        note_blocked(self);
    if (reason == GO_TIMEOUT)
        POKE(scheduler.has_timed_out, true);
    if (reason == GO_TIMEOUT && place != HOLD_ELSEWHERE)
        steps_tell_tool();
    scheduler_note(self, (struct note){SCHEDULER_GO, .detail = reason});
    atomic_store(&actor->state, ACTOR_RUNNING);
    atomic_fetch_sub(&scheduler.held, 1);
    actor->handing_over = reason == GO_HAND_OVER && place == HOLD_AT_POINT;
    if (reason != GO_HAND_OVER && place != HOLD_ELSEWHERE)
        controls_after_pause(PEEK(actor->group), actor->point_step);
    else if (reason != GO_HAND_OVER)
        controls_switch(PEEK(actor->group));
}

void pause_until_first_turn(struct thread *self)
{
    struct actor *actor = self->actor;
    struct group *group = &scheduler.groups[PEEK(actor->group)];
    _Atomic uint32_t *has_had_turn = &group->has_had_turn;
    atomic_store(&actor->state, ACTOR_UNBEGUN);
    while (!atomic_load(has_had_turn)) {
        platform_wait(has_had_turn, 0, UNBEGUN_POLL_NS);
        if (!atomic_load(has_had_turn))
            steps_skip_absent(self);
    }
    while (scheduler.plan->flags & PLAN_IN_TURN && atomic_exchange(&group->is_taken, 1))
        platform_wait(&group->is_taken, 1, UNBEGUN_POLL_NS);
    atomic_store(&actor->state, ACTOR_RUNNING);
    atomic_fetch_add(&scheduler.progress, 1);
}

void pause_for_waker(struct actor *actor)
{
    struct actor *waker = atomic_exchange(&actor->early_waker, NULL);
    uint64_t until = platform_now() + WAKER_NS;
    while (waker && atomic_load(&waker->state) == ACTOR_RUNNING && platform_now() < until)
        platform_wait(&scheduler.step, atomic_load(&scheduler.step), POLL_NS);
}
