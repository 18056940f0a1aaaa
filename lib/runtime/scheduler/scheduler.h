/*
 * Directed schedules, for `envrace run` and `envrace replay`. Without ENVRACE_PLAN nothing here
 * pauses a thread.
 *
 * In each step of a plan one group of parties has the turn. Threads of the others wait at every
 * hook, and go on only while those with the turn cannot: so a thread that is paused holding a lock
 * hands it over, and pauses again in the very call that wakes the waiter.
 */
#ifndef ENVRACE_RUNTIME_SCHEDULER_SCHEDULER_H
#define ENVRACE_RUNTIME_SCHEDULER_SCHEDULER_H

#include "runtime/record/thread.h"

/* Take up the plan if it is meant for this process. May start the process anew. */
void scheduler_load(void);

/* SELF is busy for these, which do nothing unless runtime.directed. */
void scheduler_thread_prepared(struct thread *self, struct thread *child);
void scheduler_thread_abandoned(struct thread *child);
void scheduler_thread_begins(struct thread *self);
void scheduler_test_begins(struct thread *self, const char *name);
void scheduler_test_ends(struct thread *self); /* only where the thread goes on to another test */
void scheduler_thread_ends(struct thread *self);
void scheduler_before_fork(struct thread *self);
void scheduler_after_fork(struct thread *self);

/* SELF is busy for these, and runtime.directed is set. */
void scheduler_before_access(struct thread *self, const char *name, size_t length);
void scheduler_before_write(struct thread *self, const char *name, size_t length);
void scheduler_access(struct thread *self, enum access_op op, enum access_effect effect,
                      const char *name, size_t length);

/* Whether the plan chooses among libtest-mimic's trials; and then its own copy of NAME, or NULL. */
bool scheduler_plans_trials(void);
const char *scheduler_planned_test(const char *name);

/* Changes whenever a thread pauses or goes on, so that reads on either side do not collapse. */
uint32_t scheduler_moment(void);

/* A wait's LIMIT is a span, or a time on either clock. It is NULL if there is none. */
struct timespec;
#define SOME_LIMIT ((const struct timespec *)1) /* that is not known */

/* These need runtime.directed, and do nothing when called from inside the runtime. A thread that is
 * parked waits on a word of its own. */
void scheduler_wait_begins(uintptr_t object, enum wait_kind kind, const struct timespec *limit);
void scheduler_park_begins(uintptr_t word, uintptr_t lock, const struct timespec *limit);
void scheduler_wait_ends(void);
void scheduler_wake_begins(const struct caller *caller, uintptr_t object, enum wait_kind kind);
void scheduler_wake_ends(void);

#endif
