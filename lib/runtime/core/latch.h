/* The runtime's own mutex. Taken only while the thread is marked busy, so never from a signal
 * handler that interrupted its holder. */
#ifndef ENVRACE_RUNTIME_CORE_LATCH_H
#define ENVRACE_RUNTIME_CORE_LATCH_H

#include "runtime/platform/platform.h"

enum {
    LATCH_FREE,
    LATCH_HELD,
    LATCH_WANTED
};

struct latch {
    _Atomic uint32_t state;
};

static inline void latch_take(struct latch *latch)
{
    uint32_t expected = LATCH_FREE;
    if (atomic_compare_exchange_strong(&latch->state, &expected, LATCH_HELD))
        return;
    while (atomic_exchange(&latch->state, LATCH_WANTED) != LATCH_FREE)
        platform_wait(&latch->state, LATCH_WANTED, 100000000);
}

/* As latch_take(), but gives up: the holder may be a thread that a garbage collector has suspended
 * until the caller is done, or one that a bare clone() left behind. */
static inline bool latch_take_within(struct latch *latch, uint64_t nanoseconds)
{
    uint32_t expected = LATCH_FREE;
    if (atomic_compare_exchange_strong(&latch->state, &expected, LATCH_HELD))
        return true;
    uint64_t start = platform_now();
    while (atomic_exchange(&latch->state, LATCH_WANTED) != LATCH_FREE) {
        uint64_t waited = platform_now() - start;
        if (waited >= nanoseconds)
            return false;
        platform_wait(&latch->state, LATCH_WANTED, nanoseconds - waited);
    }
    return true;
}

/* For calls that could not block without the library. Giving up counts as a lost event. */
bool latch_take_or_lose(struct latch *latch);

static inline void latch_drop(struct latch *latch)
{
    if (atomic_exchange(&latch->state, LATCH_FREE) == LATCH_WANTED)
        platform_wake_all(&latch->state);
}

/* In a forked child, whose copy may be held by a thread that no longer exists. */
static inline void latch_reset(struct latch *latch)
{
    atomic_store(&latch->state, LATCH_FREE);
}

#endif
