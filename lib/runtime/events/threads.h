/* Recording a thread's life: its start, name, joins and end. */
#ifndef ENVRACE_RUNTIME_EVENTS_THREADS_H
#define ENVRACE_RUNTIME_EVENTS_THREADS_H

#include "runtime/record/thread.h"

void thread_start_main(void);

/* State for a thread that the calling one is about to create, or NULL. ATTRIBUTES may be NULL. */
struct thread *thread_prepare(const struct caller *caller, const void *attributes,
                              void *(*routine)(void *), void *argument);

/* After the attempt to create CHILD, which by now may have ended if it STARTED. */
void thread_created(const struct caller *caller, struct thread *child, bool started);

/* The first thing a prepared thread does. Its stack lies below STACK_TOP. */
void thread_begin(struct thread *self, uintptr_t stack_top);

/* A thread records its own start, so one that a test has just created would be missed at exit. */
void threads_await_beginnings(void);

void thread_record_exit(struct thread *self, unsigned flags, uint8_t status);
void thread_named(const char *name);

/* NEWEST is runtime.threads from before the wait. */
void thread_joined(uint64_t handle, uint32_t newest);
void thread_after_fork(struct thread *self);

#endif
