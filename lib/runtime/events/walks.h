/* Seeing a Rust program read its whole environment.
 *
 * std::env::vars() calls no function of the environment, but it measures each entry with strlen.
 * Outside a test binary, all that is recorded is that a thread has made a copy. */
#ifndef ENVRACE_RUNTIME_EVENTS_WALKS_H
#define ENVRACE_RUNTIME_EVENTS_WALKS_H

#include "runtime/record/thread.h"

void walks_start(void);

/* SELF, which is busy, reads the whole environment. */
void walks_record(struct thread *self, const struct caller *caller);

#endif
