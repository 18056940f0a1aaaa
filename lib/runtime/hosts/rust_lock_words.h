/* Sampling a Rust program's statics, since its locks call nothing when uncontended. */
#ifndef ENVRACE_RUNTIME_HOSTS_RUST_LOCK_WORDS_H
#define ENVRACE_RUNTIME_HOSTS_RUST_LOCK_WORDS_H

#include "runtime/record/thread.h"

extern _Atomic unsigned watch_count;

/* Choose the words to sample, while there is one thread. False if some had to be left out. */
bool watch_start(void);

/* A stripped binary does not name std's lock, so find it while std holds it for one of the reads
 * that come before a first thread. */
void watch_during_std_read(void);

unsigned watch_take_sample(struct thread *self);

/* Fill self->cells and return their number. */
static inline unsigned watch_sample(struct thread *self)
{
    return PEEK(watch_count) ? watch_take_sample(self) : 0;
}

/* Whether a futex at ADDRESS belongs to Rust's own environment lock. */
bool watch_is_std_lock(uintptr_t address);
uintptr_t watch_std_lock(void); /* 0 if unknown */

/* The cell at ADDRESS plus one, with its watch recorded; 0 if it is not sampled. */
uint32_t watch_cell_at(struct thread *self, uintptr_t address);

void watch_record_futex(uintptr_t address, enum futex_step step);
void watch_after_fork(void);

#endif
