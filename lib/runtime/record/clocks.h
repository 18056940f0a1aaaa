/*
 * Which accesses a thread knows to have happened.
 *
 * The clocks here are only a filter: the trace gets an edge whenever a thread learns something new,
 * and the analysis rebuilds the order from those. Threads that never use the environment add
 * nothing to any clock, so their locking writes no record.
 */
#ifndef ENVRACE_RUNTIME_RECORD_CLOCKS_H
#define ENVRACE_RUNTIME_RECORD_CLOCKS_H

#include "runtime/record/thread.h"

enum strength {
    ORDER_WEAK,
    ORDER_STRONG
};

/* Rises whenever any object's clock does. */
extern OWN _Atomic uint32_t clocks_version;

/* These two need SELF busy. */
void clocks_advance(struct thread *self, uint32_t seq);
void clocks_create(struct thread *self, struct thread *child);

/* These do nothing when called from inside the runtime. */
void clocks_release(uintptr_t object, enum strength strength);
void clocks_acquire(uintptr_t object, enum strength strength);

/* The same, after a wait on a semaphore or a condition. */
void clocks_woken(uintptr_t address, bool is_semaphore);
void clocks_forget(uintptr_t object);

/* A semaphore that starts open is a lock, which another run may take in another order. */
void clocks_semaphore_init(uintptr_t semaphore, unsigned value);

/* A barrier's rounds are separate objects, or a fast thread's next round would count for this one.
 * clocks_barrier_arrive() releases, and returns the object to acquire after the wait. */
void clocks_barrier_init(uintptr_t barrier, unsigned count);
uintptr_t clocks_barrier_arrive(uintptr_t barrier);

void clocks_after_fork(void);

static inline struct quiet_lock *clocks_quiet_entry(struct thread *self, uintptr_t lock)
{
    return &self->quiet[(uint32_t)lock * UINT32_C(0x9e3779b1) / (UINT32_MAX / QUIET_LOCKS + 1)];
}

static inline uint32_t clocks_stamp(const struct thread *self)
{
    return PEEK(clocks_version) + self->clock_version;
}

static inline void clocks_acquire_lock(struct thread *self, uintptr_t lock)
{
    const struct quiet_lock *quiet = clocks_quiet_entry(self, lock);
    if (UNLIKELY(quiet->address != lock || quiet->acquired_at != clocks_stamp(self)) &&
        PEEK(clocks_version))
        clocks_acquire(lock, ORDER_WEAK);
}

static inline bool clocks_release_is_quiet(struct thread *self, uintptr_t lock)
{
    const struct quiet_lock *quiet = clocks_quiet_entry(self, lock);
    return LIKELY(quiet->address == lock && quiet->released_at == clocks_stamp(self)) ||
           !self->clock.count;
}

static inline void clocks_release_lock(struct thread *self, uintptr_t lock)
{
    if (UNLIKELY(!clocks_release_is_quiet(self, lock)))
        clocks_release(lock, ORDER_WEAK);
}

#endif
