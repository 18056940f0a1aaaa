/*
 * Go puts a goroutine on any thread. So in a plan that goes by arrival, a Go program's two parties
 * are whichever threads come to the call sites that their lineages stand for.
 */
#ifndef ENVRACE_RUNTIME_SCHEDULER_CALL_SITES_H
#define ENVRACE_RUNTIME_SCHEDULER_CALL_SITES_H

#include "runtime/record/thread.h"

/* Before the scheduler hears of an access from CALLER. SELF is busy, and runtime.directed is set.
 */
void call_sites_cast(struct thread *self, const struct caller *caller);

/* Whether that access may pass the point of PARTY's step. */
bool call_sites_admit(const struct thread *self, uint32_t party);

#endif
