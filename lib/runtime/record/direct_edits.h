/* Noticing that a host with threads changes environ itself, with no call that could be hooked. */
#ifndef ENVRACE_RUNTIME_RECORD_DIRECT_EDITS_H
#define ENVRACE_RUNTIME_RECORD_DIRECT_EDITS_H

#include "runtime/record/thread.h"

/* Whether this is the only thread that has not been joined, so that watching should begin. */
bool direct_edits_count_start(void);

/* Whether that leaves none, so that watching should end. */
bool direct_edits_count_join(void);

/* Whether every thread that was met has been joined. */
bool direct_edits_all_joined(void);

/* Record it if environ is not as libc left it. Reads the array as getenv would. */
void direct_edits_check(const struct thread *self);

/* These need the writers kept out. IS_ALONE: the process has no other thread. */
void direct_edits_begin_watching(bool is_alone);
void direct_edits_end_watching(const struct thread *self);
void direct_edits_before_write(const struct thread *self);
void direct_edits_after_write(void);

void direct_edits_after_fork(void);

#endif
