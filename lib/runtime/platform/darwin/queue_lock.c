#include "runtime/platform/darwin/queue_lock.h"

enum {
    QUEUED = 2,
    FLAG_BITS = 15,
    NODE_WORDS = 5
};

static bool lies_within(uintptr_t address, struct stack_bounds stack)
{
    return address >= stack.low && address < stack.high;
}

bool queue_lock_has_waiter(uintptr_t lock, struct stack_bounds stack)
{
    uintptr_t state;
    uintptr_t node[NODE_WORDS];

    if (!platform_peek(&state, lock, sizeof state) || !(state & QUEUED))
        return false;
    uintptr_t newest = state & ~(uintptr_t)FLAG_BITS;
    if (lies_within(newest, stack))
        return true;

    /* Another thread may have queued since. One word of its node then links to ours. */
    if (!platform_peek(node, newest, sizeof node))
        return false;
    for (size_t i = 0; i < NODE_WORDS; i++)
        if (lies_within(node[i], stack))
            return true;
    return false;
}
