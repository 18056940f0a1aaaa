#include "runtime/hosts/parking_lot.h"

#include "runtime/record/thread.h"

enum {
    PARKED = 1,
    WORDS_BEFORE_FUTEX = 4, /* the lock's address, the next waiter and two tokens */
    THREAD_LOCAL_BYTES = 16384,
    LOWEST_ADDRESS = 4096,
    APPLES_MUTEX_BYTES = 64,
    APPLES_PARKER_BYTES =
        120 /* the mutex, the condition and two flags; the lock's address follows */
};

static uintptr_t lock_noted_at(uintptr_t place)
{
    uintptr_t lock = 0, probe;
    return platform_peek(&lock, place, sizeof lock) && lock >= LOWEST_ADDRESS &&
                   platform_peek(&probe, lock, 1)
               ? lock
               : 0;
}

uintptr_t parking_lot_lock_of(uintptr_t word, uint32_t expected)
{
    const struct thread *self = platform_self();
    /* Thread-locals lie just above a thread's stack. */
    if (expected != PARKED || !self || !self->bounds.high ||
        word - self->bounds.high > THREAD_LOCAL_BYTES)
        return 0;
    return lock_noted_at(word - WORDS_BEFORE_FUTEX * sizeof word);
}

uintptr_t parking_lot_lock_of_condition(uintptr_t condition, uintptr_t mutex)
{
    return condition == mutex + APPLES_MUTEX_BYTES ? lock_noted_at(mutex + APPLES_PARKER_BYTES) : 0;
}
