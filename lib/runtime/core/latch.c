#include "runtime/core/latch.h"

#include "runtime/core/state.h"

enum {
    PATIENCE_NANOSECONDS = 2000000000
};

bool latch_take_or_lose(struct latch *latch)
{
    /* After one loss the recording is incomplete anyway, so the host is not held up again. */
    static _Atomic bool has_lost;

    if (latch_take_within(latch, PEEK(has_lost) ? 0 : PATIENCE_NANOSECONDS))
        return true;
    POKE(has_lost, true);
    ring_count_loss(&runtime.ring);
    return false;
}
