/* What the scheduler's files share. */
#ifndef ENVRACE_RUNTIME_SCHEDULER_STATE_H
#define ENVRACE_RUNTIME_SCHEDULER_STATE_H

#include <string.h>

#include "runtime/core/latch.h"
#include "runtime/record/thread.h"
#include "trace/plan.h"

enum {
    MOST_ACTORS = 16384,
    MOST_GATES = 256,
    MOST_MUTEXES = 8
};

enum actor_state {
    ACTOR_ABSENT,
    ACTOR_RUNNING,
    ACTOR_WAITING,
    ACTOR_HELD,
    ACTOR_UNBEGUN /* a test that waits for its first turn */
};

enum wake {
    WAKE_OTHER,
    WAKE_STD_WAITER,
    WAKE_STD_NOBODY,
    WAKE_INTERPRETER, /* within the passing on of Python's lock, where a pause would stop all */
    WAKE_SILENT,      /* on macOS, a call that Rust would not make on Linux */
    WAKE_EARLY        /* of a waiter that would only go back to sleep if the waker paused now */
};

/* A thread, as other threads see it. */
struct actor {
    _Atomic int state;
    _Atomic uint32_t group;
    _Atomic uintptr_t word;   /* what it waits on */
    _Atomic uintptr_t object; /* what it waits for: the same, unless it is parked */
    _Atomic int wait_kind;
    _Atomic bool timed;
    _Atomic uint64_t gives_up_at; /* if that is soon, and it has yet to show what it does then */
    _Atomic bool wake_noted;      /* for this wait */
    _Atomic bool block_noted;
    struct actor *_Atomic early_waker;
    _Atomic bool heads_party;
    _Atomic bool passes_group_on;
    _Atomic bool is_at_point; /* while it is held */
    _Atomic uint64_t os_id;
    uint32_t thread;
    uint32_t family; /* the thread that main started on the way to this one; 0 for main */

    /* Only for its own thread. */
    bool reached_resource;
    bool is_helper_at_write; /* a test has started it, and it is about to write */
    bool is_followed_in_python;
    bool pauses_in_python; /* at the interpreter's next event */
    bool has_reached_point;
    bool point_is_due;   /* it has passed its point, and pauses once it has dropped Rust's lock */
    bool handing_over;   /* it has left its point only to drop that lock */
    bool owes_pause;     /* for a wake that it made under the sleeper's own mutex */
    enum wake wake;      /* the one that it is making */
    uintptr_t outwaited; /* the last object on which a short wait of its ran out */
    uint32_t times_outwaited;
    uint32_t watched_accesses;
    uint32_t point_step;
    uint32_t stalled_at; /* the progress at which it last found the others stalled, plus one */
};

struct group {
    _Atomic uint32_t parties_left;
    _Atomic uint32_t parties_running;
    _Atomic uint32_t has_had_turn;
    _Atomic uint32_t is_taken; /* PLAN_IN_TURN: one of its tests is under way */
};

struct scheduler {
    const struct plan *plan;
    uint32_t plan_key;
    struct latch latch;
    struct actor *actors;
    struct group *groups;
    uint32_t *passes; /* by step: how often its group has passed its point */
    _Atomic uint32_t actor_count;
    _Atomic uint32_t step;
    _Atomic uint32_t renewals;  /* of this step's deadline */
    _Atomic bool has_timed_out; /* the step under way */
    _Atomic uint64_t deadline;
    _Atomic uint64_t turn_moved_at;
    _Atomic uint32_t progress;
    _Atomic uint32_t moment;
    _Atomic uint32_t held;
    _Atomic bool has_silent_gate; /* a file lock, which is dropped with no call that shows it */
    _Atomic uint32_t gate_count;
    _Atomic uintptr_t gates[MOST_GATES];     /* the objects that someone was found blocked on */
    _Atomic uintptr_t mutexes[MOST_MUTEXES]; /* those of them that kept two groups apart */
    _Atomic bool is_rusts[MOST_MUTEXES];
    _Atomic uint32_t mutex_count;
};

extern struct scheduler scheduler;

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare */
#define EACH_ACTOR(actor)                                                                          \
    for (struct actor *actor = scheduler.actors,                                                   \
                      *actors_end = actor + atomic_load(&scheduler.actor_count);                   \
         actor < actors_end; actor++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool actor_is_waiting(const struct actor *actor)
{
    return atomic_load(&actor->state) == ACTOR_WAITING;
}

/* NO_GROUP once the plan has run out. */
static inline uint32_t scheduler_turn(void)
{
    uint32_t step = atomic_load(&scheduler.step);
    return step < scheduler.plan->step_count ? plan_steps(scheduler.plan)[step].group : NO_GROUP;
}

static inline bool actor_must_yield(const struct actor *actor)
{
    uint32_t turn = scheduler_turn(), group = atomic_load(&actor->group);
    return turn != NO_GROUP && group != NO_GROUP && group != turn &&
           atomic_load(&scheduler.groups[group].parties_left);
}

struct note {
    enum scheduler_event event;
    unsigned detail;
    unsigned flags;
    uint32_t peer;
    uintptr_t object;
    const struct caller *caller; /* gives the record a stack; may be NULL */
};

void scheduler_note(struct thread *self, struct note note);

static inline bool plan_names(uint32_t text, const char *name, size_t length)
{
    const char *own = plan_text(scheduler.plan, text);
    return length && strncmp(own, name, length) == 0 && !own[length];
}

#endif
