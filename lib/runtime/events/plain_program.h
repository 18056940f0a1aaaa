/*
 * What is recorded of a program without tests only when reruns are there to settle it: the uses of
 * its folder, which cost a service too much, and guesses, which alone would only raise doubts.
 */
#ifndef ENVRACE_RUNTIME_EVENTS_PLAIN_PROGRAM_H
#define ENVRACE_RUNTIME_EVENTS_PLAIN_PROGRAM_H

#include "runtime/record/thread.h"

/* At the first thread. It may set runtime.tries_orders, which the others need. */
void plain_program_begin(void);

/* A loop over environ calls nothing. So in a program that may have one, each thread is taken to
 * walk the environment as it begins, and the main thread whenever it has started another. */
void plain_program_thread_begins(struct thread *self);
void plain_program_created_thread(const struct caller *caller);

#endif
