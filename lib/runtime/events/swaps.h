/*
 * Rust's exec points environ at the command's own list while it tries the program, and points it
 * back if that fails. To the other threads, that is a write of every variable in which the two
 * differ.
 */
#ifndef ENVRACE_RUNTIME_EVENTS_SWAPS_H
#define ENVRACE_RUNTIME_EVENTS_SWAPS_H

#include "runtime/record/thread.h"

/* Before an exec or, if UNDOES, after its failure. SELF is busy. False if there was no swap. */
bool swaps_record(struct thread *self, const struct caller *caller, bool undoes);

#endif
