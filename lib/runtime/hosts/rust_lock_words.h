/* Sampling a Rust program's statics, since its locks call nothing when uncontended. */
#ifndef ENVRACE_RUNTIME_HOSTS_RUST_LOCK_WORDS_H
#define ENVRACE_RUNTIME_HOSTS_RUST_LOCK_WORDS_H

#include "runtime/record/thread.h"

extern _Atomic unsigned sampled_count;

/* Choose the words to sample, while there is one thread. False if some had to be left out. */
bool lock_words_start(void);

/* A stripped binary does not name std's lock, nor does one for macOS whose statics were merged. So
 * find it while std holds it for one of the reads that come before a first thread. */
void lock_words_during_std_read(void);

unsigned lock_words_take_sample(struct thread *self);

/* Fill self->lock words and return their number. */
static inline unsigned lock_words_sample(struct thread *self)
{
    return PEEK(sampled_count) ? lock_words_take_sample(self) : 0;
}

/* The sample at exit shows each word at rest. Those at the ends of threads only stand in for it
 * after a crash, so few are needed. */
bool lock_words_want_thread_end(void);

/* Whether a futex at ADDRESS belongs to Rust's own environment lock. */
bool lock_words_is_std_lock(uintptr_t address);
uintptr_t lock_words_std_lock(void); /* 0 if unknown */

/* The lock word at ADDRESS plus one, with its sampled static recorded; 0 if it is not sampled. */
uint32_t lock_words_find(struct thread *self, uintptr_t address);

/* The same for the word at which a sampled static, or what it points to, holds POINTER. */
uint32_t lock_words_find_pointer(struct thread *self, uintptr_t pointer);

void lock_words_record_futex(uintptr_t address, enum futex_step step);

/* The records of the sampled statics are not, or may not stay, in this image. */
void lock_words_record_anew(void);
void lock_words_after_fork(void);

#endif
