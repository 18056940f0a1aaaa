#include "runtime/hosts/parking_lot.h"

#include "runtime/record/thread.h"

enum {
    PARKED = 1,
    WORDS_BEFORE_FUTEX = 4, /* the lock's address, the next waiter and two tokens */
    THREAD_LOCAL_BYTES = 16384,
    LOWEST_ADDRESS = 4096
};

uintptr_t parking_lot_lock_of(uintptr_t word, uint32_t expected)
{
    const struct thread *self = platform_self();
    uintptr_t lock = 0, probe;
    /* Thread-locals lie just above a thread's stack. */
    if (expected != PARKED || !self || !self->bounds.high ||
        word - self->bounds.high > THREAD_LOCAL_BYTES ||
        !platform_peek(&lock, word - WORDS_BEFORE_FUTEX * sizeof lock, sizeof lock))
        return 0;
    return lock >= LOWEST_ADDRESS && platform_peek(&probe, lock, 1) ? lock : 0;
}
