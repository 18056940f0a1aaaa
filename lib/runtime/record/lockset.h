/* The locks that a thread is seen to take. SELF comes from thread_idle() and is not NULL. */
#ifndef ENVRACE_RUNTIME_RECORD_LOCKSET_H
#define ENVRACE_RUNTIME_RECORD_LOCKSET_H

#include "runtime/record/clocks.h"

/* Readers do not order each other, so they release to an object that only writers acquire. */
static inline uintptr_t lockset_readers_of(uintptr_t lock)
{
    return ~lock;
}

__attribute__((always_inline)) static inline void
lockset_acquired(struct thread *self, uintptr_t lock, enum lock_kind kind, bool shared)
{
    unsigned count = self->held_count;
    if (LIKELY(count < RECORD_MAX_LOCKS)) {
        self->held[count] = (struct held_lock){.address = lock, .kind = kind, .shared = shared};
        /* A signal handler's getenv records the list, so the entry is whole before it counts. */
        atomic_signal_fence(memory_order_release);
        self->held_count = count + 1;
    } else {
        self->unlisted_locks++;
    }
    clocks_acquire_lock(self, lock);
    if (kind != LOCK_MUTEX && !shared)
        clocks_acquire_lock(self, lockset_readers_of(lock));
}

/* Returns whether LOCK was held shared. */
bool lockset_remove(struct thread *self, uintptr_t lock);

/* Before the lock is really dropped. */
static inline void lockset_releasing(struct thread *self, uintptr_t lock)
{
    bool shared = LIKELY(self->held_count && self->held[self->held_count - 1].address == lock)
                      ? self->held[--self->held_count].shared
                      : lockset_remove(self, lock);
    clocks_release_lock(self, shared ? lockset_readers_of(lock) : lock);
}

/* The same for a mutex, if that needs no call. Otherwise does nothing, and returns false. */
static inline bool lockset_release_quietly(struct thread *self, uintptr_t mutex)
{
    if (UNLIKELY(!self->held_count || self->held[self->held_count - 1].address != mutex ||
                 !clocks_release_is_quiet(self, mutex)))
        return false;
    self->held_count--;
    return true;
}

void lockset_file_acquired(struct thread *self, int fd, uint64_t identity, bool shared);
void lockset_declared(struct thread *self, uintptr_t lock, const char *name, bool shared);

/* LOCK is being made or destroyed, so whatever is locked there next is another lock. */
void lockset_end_lifetime(uintptr_t lock);

/* Bring the held locks up to date for an access, and return their hash. SELF is busy. */
uint64_t lockset_settle(struct thread *self);

/* Tell CHILD, which SELF is about to start, the locks that it may be running under. */
void lockset_pass_on(struct thread *self, struct thread *child);

#endif
