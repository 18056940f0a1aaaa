/* Pausing a thread, and telling when the others cannot go on without it. SELF is busy. */
#ifndef ENVRACE_RUNTIME_SCHEDULER_PAUSE_H
#define ENVRACE_RUNTIME_SCHEDULER_PAUSE_H

#include "runtime/scheduler/state.h"

/*
 * Wait until it is this thread's turn, or until those with the turn cannot go on without it.
 * IN_CALL: it may hold Rust's environment lock. A point that is due is reached first.
 */
void pause_here(struct thread *self, enum hold_place place, bool in_call);

/*
 * pause_here() does nothing on a thread that holds Python's lock, but for this if IN_CALL: have it
 * pause as soon as the interpreter can change threads. Not for a hook that an allocator may call.
 */
void pause_for_python(struct thread *self);

/* Before a write or an unlock: a pause that is still put off would no longer be at its point. */
void pause_miss_in_python(struct thread *self);

/* A test that has not begun holds nothing, so it waits for its turn whatever happens. */
void pause_until_first_turn(struct thread *self);

/* Give the thread that has just woken this one the time to let go of its lock. */
void pause_for_waker(struct actor *actor);

/* Whether someone has been found blocked on OBJECT. */
bool pause_is_gate(uintptr_t object);

#endif
