/*
 * Another preload may put getenv and the writes under one lock, which cures the crash. Behind this
 * library it takes that lock inside a hook, where no lockset shows it. So each call that is passed
 * on is watched, to see whether the lock was held at the moment that matters.
 */
#ifndef ENVRACE_RUNTIME_EVENTS_WRAPPER_H
#define ENVRACE_RUNTIME_EVENTS_WRAPPER_H

#include "runtime/record/thread.h"

/* Pass a read on to runtime.foreign_getenv. */
char *wrapper_read(const char *name);

/* That read has come back to libc's getenv. */
void wrapper_reaches_libc(void);

/* Around a write of the variable NAME, with other writers kept out. */
void wrapper_begin_write(struct thread *self, const char *name, size_t length);
void wrapper_end_write(struct thread *self);

/* For a lock that a busy thread has taken, or is about to drop. */
void wrapper_locked(uintptr_t lock, bool shared);
void wrapper_unlocking(uintptr_t lock);

#endif
