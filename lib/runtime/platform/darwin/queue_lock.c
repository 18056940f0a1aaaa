#include "runtime/platform/darwin/queue_lock.h"

enum {
    QUEUED = 2,
    FLAG_BITS = 15,
    NODE_WORDS = 5,
    PARKING_WORDS = 96, /* of stack, from a hook up to the function that queues */
    LOWEST_ADDRESS = 4096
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

bool queue_lock_has_queue(uintptr_t lock)
{
    uintptr_t state;

    return platform_peek(&state, lock, sizeof state) && state & QUEUED;
}

uintptr_t queue_lock_find_awaited(struct stack_bounds stack)
{
    const uintptr_t *words = (const uintptr_t *)stack.low;
    size_t count = (stack.high - stack.low) / sizeof *words;

    count = count < PARKING_WORDS ? count : PARKING_WORDS;
    struct stack_bounds searched = {stack.low, (uintptr_t)(words + count)};
    for (size_t i = 0; i < count; i++) {
        /* Skip pointers into the searched frames, which are only copies of the lock's state. */
        if (words[i] >= LOWEST_ADDRESS && words[i] % sizeof *words == 0 &&
            !lies_within(words[i], searched) && queue_lock_has_waiter(words[i], stack))
            return words[i];
    }
    return 0;
}
