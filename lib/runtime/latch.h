/* The runtime's own mutex. Taken only while the thread is marked busy, so never from a signal
 * handler that interrupted its holder. */
#ifndef ENVRACE_RUNTIME_LATCH_H
#define ENVRACE_RUNTIME_LATCH_H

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
