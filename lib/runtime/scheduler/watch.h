/*
 * Following a rerun's accesses closely enough to tell each turn of a loop from the others, and
 * which of them one hold of a mutex spans.
 */
#ifndef ENVRACE_RUNTIME_SCHEDULER_WATCH_H
#define ENVRACE_RUNTIME_SCHEDULER_WATCH_H

#include "runtime/scheduler/state.h"

/* SLEEPER is being woken by a thread of another group. If it waited for a mutex, watch that. */
void watch_mutex_of(const struct actor *sleeper);

/* SELF is about to access NAME, which is empty for a walk or a child. */
void watch_access(struct thread *self, const char *name, size_t length);

#endif
