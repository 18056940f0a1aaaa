/* Calls that come while their thread is inside the runtime, or after it has been seen to end. */
#ifndef ENVRACE_RUNTIME_EVENTS_UNRECORDED_H
#define ENVRACE_RUNTIME_EVENTS_UNRECORDED_H

#include "runtime/record/thread.h"

/* Leave a note of a call for which thread_enter() failed, unless libc made it for a recorded one.
 * Changes none of the thread's state, so it may interrupt anything. */
void unrecorded_call(enum access_op op, const char *name, size_t length);

#endif
