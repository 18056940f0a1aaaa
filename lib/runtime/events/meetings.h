/*
 * An audit's proof that nothing keeps a read from a write: both calls were under way at once.
 *
 * Atomics, channels and locks on the heap order threads without a call, so the lack of an order in
 * a trace shows nothing. While `envrace audit` records, each side therefore waits a little inside
 * its call. If the other arrives meanwhile, a RECORD_MEETING says so. Nothing here is called unless
 * runtime.is_audit.
 */
#ifndef ENVRACE_RUNTIME_EVENTS_MEETINGS_H
#define ENVRACE_RUNTIME_EVENTS_MEETINGS_H

#include "runtime/record/thread.h"

/* At the first thread. */
void meetings_start(void);

/* Before a read that gets a record of its own. Returns what the next function needs. */
uint32_t meetings_begin_read(struct thread *self, const struct cached_stack *stack, unsigned flags);
void meetings_end_read(struct thread *self, uint32_t seq, uint32_t first_write);

/* Between the record of a write and its call, and after that. Other writers are kept out. */
void meetings_begin_write(const struct thread *self, const struct cached_stack *stack,
                          uint32_t seq);
void meetings_end_write(void);

void meetings_thread_ends(const struct thread *self);
void meetings_after_fork(struct thread *self);

#endif
