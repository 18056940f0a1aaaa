/* What the stage's files share. */
#ifndef ENVRACE_RUNTIME_SCHEDULER_STATE_H
#define ENVRACE_RUNTIME_SCHEDULER_STATE_H

#include "runtime/core/latch.h"
#include "runtime/scheduler/scheduler.h"
#include "trace/plan.h"

enum {
    MOST_ACTORS = 4096
};

enum actor_state {
    ACTOR_ABSENT,
    ACTOR_RUNNING,
    ACTOR_WAITING,
    ACTOR_HELD
};
enum wake {
    WAKE_OTHER,
    WAKE_STD_WAITER,
    WAKE_STD_NOBODY
};

/* A thread, as other threads see it. */
struct actor {
    _Atomic int state;
    _Atomic int role;
    _Atomic uintptr_t object; /* what it waits on */
    _Atomic int wait_kind;
    _Atomic bool timed;
    _Atomic bool wake_noted; /* for this wait */
    _Atomic bool block_noted;
    _Atomic uint64_t os_id;
    uint32_t thread;

    /* Only for its own thread. */
    bool heads_party;
    bool reached_variable;
    bool handing_over;   /* it has left its point only to drop Rust's environment lock */
    enum wake wake;      /* the one that it is making */
    uint32_t stalled_at; /* the progress at which it last found the others stalled, plus one */
};

struct stage {
    const struct plan *plan;
    struct latch latch;
    struct actor *actors;
    _Atomic uint32_t actor_count;
    _Atomic uint32_t step;
    _Atomic uint32_t renewals; /* of this step's deadline */
    _Atomic uint64_t deadline;
    _Atomic uint32_t progress;
    _Atomic uint32_t moment;
    _Atomic uint32_t held;
    _Atomic uint32_t counts[ROLE_END][POINT_KINDS];
    _Atomic uint32_t parties_left[ROLE_END];
    _Atomic bool stopping;
};

extern struct stage stage;

/* ROLE_NONE once the plan has run out. */
static inline enum role scheduler_turn(void)
{
    uint32_t step = atomic_load(&stage.step);
    return step < stage.plan->step_count ? (enum role)stage.plan->steps[step].role : ROLE_NONE;
}

static inline bool scheduler_must_yield(const struct actor *actor)
{
    enum role turn = scheduler_turn(), role = (enum role)atomic_load(&actor->role);
    return turn != ROLE_NONE && role != ROLE_NONE && role != turn;
}

/* SUBJECT is the thread that it concerns, or NULL; CALLER gives the record a stack, or is NULL. */
void scheduler_note(struct thread *self, enum scheduler_event event, unsigned detail,
                    const struct actor *subject, const struct caller *caller);

/* Wait until it is this thread's turn, or until those with the turn cannot go on without it. */
void scheduler_yield(struct thread *self, enum hold_place place, bool in_call);

/* Start the test binary anew with only the plan's tests, unless it only lists them. */
void scheduler_narrow(const struct plan *plan);

#endif
