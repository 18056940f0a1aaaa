/* Notes of what gets no record of its own, from which the report makes blind spots. */
#ifndef ENVRACE_RUNTIME_EVENTS_UNRECORDED_H
#define ENVRACE_RUNTIME_EVENTS_UNRECORDED_H

#include "runtime/record/access_record.h"

/* Leave a note of a call for which thread_enter() failed, unless libc made it for a recorded one.
 * Changes none of the thread's state, so it may interrupt anything. */
void unrecorded_call(enum access_op op, const char *name, size_t length);

/* See enum unrecorded_flag. */
void unrecorded_loan(const struct access *write);
void unrecorded_copy(void);

#endif
