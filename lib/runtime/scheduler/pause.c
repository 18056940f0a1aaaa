/* Pausing a thread, and telling when the others cannot go on without it. */
#include "runtime/hosts/python.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/scheduler/state.h"

enum {
    POLL_NS = 100000,
    GRACE_NS = 500000,
    TIMED_GRACE_NS = 15000000, /* a wait with a time limit may only be a short sleep */
    MOST_RENEWALS = 4,
};

enum standstill {
    STILL_NOT,
    STILL_TIMED,
    STILL_FOR_GOOD
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare */
#define EACH_ACTOR(actor)                                                                          \
    for (struct actor *actor = stage.actors,                                                       \
                      *actors_end = actor + atomic_load(&stage.actor_count);                       \
         actor < actors_end; actor++)
/* NOLINTEND(bugprone-macro-parentheses) */

static bool is_waiting(const struct actor *actor)
{
    return atomic_load(&actor->state) == ACTOR_WAITING;
}

static bool is_out_of_play(const struct actor *actor)
{
    int state = atomic_load(&actor->state);
    return state == ACTOR_ABSENT ||
           (state == ACTOR_HELD && (scheduler_must_yield(actor) || atomic_load(&stage.stopping)));
}

static bool someone_waits_for_std_lock(void)
{
    EACH_ACTOR (actor) {
        if (is_waiting(actor) && lock_words_is_std_lock(PEEK(actor->object)))
            return true;
    }
    return false;
}

/* By what the hooks have seen. A bystander's plain sleep counts only beside a blocked runner. */
static enum standstill standstill_in_hooks(void)
{
    bool patient = stage.plan->flags & PLAN_PATIENT || stage.plan->casting == CAST_BY_ARRIVAL;
    bool timed = false, runner_waits = false, bystander_unknown = false;
    EACH_ACTOR (actor) {
        bool is_harness = runtime.host_flags & HOST_LIBTEST && actor->thread == 1;
        if (is_out_of_play(actor))
            continue;
        if (is_waiting(actor)) {
            timed |= PEEK(actor->timed) && !is_harness;
            runner_waits |= PEEK(actor->role) == (int)scheduler_turn();
        } else if (PEEK(actor->role) == ROLE_NONE && !is_harness) {
            bystander_unknown = true;
        } else {
            return STILL_NOT;
        }
    }
    if (!timed && !bystander_unknown)
        return STILL_FOR_GOOD;
    return patient || !runner_waits ? STILL_NOT : STILL_TIMED;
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

static void note_blocked(struct thread *self)
{
    EACH_ACTOR (actor) {
        if (is_waiting(actor) && PEEK(actor->role) == (int)scheduler_turn() &&
            !atomic_exchange(&actor->block_noted, true))
            scheduler_note(self, SCHEDULER_BLOCKED, (unsigned)PEEK(actor->wait_kind), actor, NULL);
    }
}

/* A step's time starts when it first keeps a thread waiting. */
static bool is_overdue(uint64_t now)
{
    uint64_t unset = 0;
    atomic_compare_exchange_strong(&stage.deadline, &unset, now + stage.plan->patience);
    return unset && now > unset;
}

static enum go_reason hold(struct actor *actor, bool in_call)
{
    uint64_t still_since = 0;
    uint32_t still_at = 0;
    for (;;) {
        uint32_t step = atomic_load(&stage.step), progress = atomic_load(&stage.progress);
        uint64_t now = platform_now();
        if (!scheduler_must_yield(actor))
            return GO_TURN;
        if (in_call && someone_waits_for_std_lock())
            return GO_HAND_OVER;
        if (is_overdue(now))
            return GO_TIMEOUT;

        enum standstill standstill = standstill_in_hooks();
        if (standstill == STILL_NOT || progress != still_at || !still_since) {
            still_since = standstill == STILL_NOT ? 0 : now;
            still_at = progress;
        } else if (now - still_since > (standstill == STILL_TIMED ? TIMED_GRACE_NS : GRACE_NS)) {
            if (all_are_asleep() && atomic_load(&stage.progress) == progress) {
                actor->stalled_at = progress + 1;
                return GO_STALL;
            }
            still_since = now;
        }
        platform_wait(&stage.step, step, (uint64_t)POLL_NS * PEEK(stage.held));
    }
}

void scheduler_yield(struct thread *self, enum hold_place place, bool in_call)
{
    struct actor *actor = self->actor;
    actor->handing_over = false;
    if (stage.plan->flags & PLAN_LATE_GATE && !atomic_load(&stage.step) && !actor->reached_variable)
        return;
    if (place == HOLD_ELSEWHERE) {
        /* Pausing with the interpreter's lock would stop every other Python thread. */
        if (!scheduler_must_yield(actor) || actor->stalled_at == atomic_load(&stage.progress) + 1 ||
            is_overdue(platform_now()) || python_held_lock())
            return;
        scheduler_note(self, SCHEDULER_HOLD, place, NULL, NULL);
    }
    atomic_fetch_add(&stage.held, 1);
    atomic_store(&actor->state, ACTOR_HELD);
    enum go_reason reason = hold(actor, in_call);
    if (reason == GO_STALL || reason == GO_TIMEOUT)
        note_blocked(self);
    scheduler_note(self, SCHEDULER_GO, reason, NULL, NULL);
    atomic_store(&actor->state, ACTOR_RUNNING);
    atomic_fetch_sub(&stage.held, 1);
    actor->handing_over = reason == GO_HAND_OVER && place == HOLD_AT_POINT;
}

static struct thread *enter_actor(void)
{
    struct thread *self = thread_enter();
    if (self && self->actor)
        return self;
    thread_leave(self);
    return NULL;
}

void scheduler_wait_begins(uintptr_t object, enum wait_kind kind, bool timed)
{
    struct thread *self = python_owns(object) ? NULL : enter_actor();
    if (!self)
        return;
    struct actor *actor = self->actor;
    POKE(actor->object, object);
    POKE(actor->wait_kind, (int)kind);
    POKE(actor->timed, timed);
    POKE(actor->wake_noted, false);
    POKE(actor->block_noted, false);
    atomic_store(&actor->state, ACTOR_WAITING);
    thread_leave(self);
}

/* The lead is about to end the process; a test that started now would be cut off half-way. */
static void stay_out(struct actor *actor)
{
    uint64_t until = platform_now() + stage.plan->patience;
    atomic_store(&actor->state, ACTOR_HELD);
    while (platform_now() < until)
        platform_wait(&stage.step, atomic_load(&stage.step), TIMED_GRACE_NS);
    atomic_store(&stage.stopping, false);
}

void scheduler_wait_ends(void)
{
    struct thread *self = enter_actor();
    struct actor *actor = self ? self->actor : NULL;
    if (actor && is_waiting(actor)) {
        if (atomic_load(&stage.stopping) && PEEK(actor->role) == ROLE_OTHER)
            stay_out(actor);
        if (!scheduler_must_yield(actor))
            atomic_fetch_add(&stage.progress, 1);
        atomic_store(&actor->state, ACTOR_RUNNING);
        scheduler_yield(self, HOLD_ELSEWHERE, false);
    }
    thread_leave(self);
}

static void note_wake(struct thread *self, struct actor *sleeper, const struct caller *caller)
{
    bool yields = scheduler_must_yield(self->actor);
    if (atomic_exchange(&sleeper->wake_noted, true) ||
        (PEEK(sleeper->role) == ROLE_NONE && PEEK(self->actor->role) == ROLE_NONE))
        return;
    scheduler_note(self, SCHEDULER_WOKE, (unsigned)PEEK(sleeper->wait_kind), sleeper, caller);
    if (!yields || PEEK(sleeper->role) != (int)scheduler_turn())
        return;
    if (atomic_fetch_add(&stage.renewals, 1) < MOST_RENEWALS)
        atomic_store(&stage.deadline, 0);
    if (stage.plan->flags & PLAN_STOP_EARLY && PEEK(self->actor->role) == ROLE_LEAD &&
        PEEK(sleeper->block_noted))
        atomic_store(&stage.stopping, true);
}

void scheduler_wake_begins(const struct caller *caller, uintptr_t object, enum wait_kind kind)
{
    struct thread *self = python_owns(object) ? NULL : enter_actor();
    if (!self)
        return;
    bool is_std_lock = kind == WAIT_FUTEX && lock_words_is_std_lock(object), woke = false;
    EACH_ACTOR (actor) {
        if (is_waiting(actor) && PEEK(actor->object) == object) {
            woke = true;
            if (!is_std_lock)
                note_wake(self, actor, caller);
        }
    }
    if (woke)
        atomic_fetch_add(&stage.progress, 1);
    self->actor->wake = !is_std_lock ? WAKE_OTHER : woke ? WAKE_STD_WAITER : WAKE_STD_NOBODY;
    if (self->actor->wake == WAKE_STD_WAITER && self->actor->handing_over)
        scheduler_note(self, SCHEDULER_HOLD, HOLD_HANDED_OVER, NULL, NULL);
    thread_leave(self);
}

void scheduler_wake_ends(void)
{
    struct thread *self = enter_actor();
    if (!self)
        return;
    enum wake wake = self->actor->wake;
    self->actor->wake = WAKE_OTHER;
    /* If std finds no writer to wake, it has still to wake the readers. */
    if (wake != WAKE_STD_NOBODY) {
        bool handed_over = wake == WAKE_STD_WAITER && self->actor->handing_over;
        scheduler_yield(self, handed_over ? HOLD_HANDED_OVER : HOLD_ELSEWHERE, false);
    }
    thread_leave(self);
}
