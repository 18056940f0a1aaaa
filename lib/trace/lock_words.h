/* The states that Rust's locks leave in a 32-bit word. */
#ifndef ENVRACE_TRACE_LOCK_WORDS_H
#define ENVRACE_TRACE_LOCK_WORDS_H

#include <stdbool.h>

#include "trace/records.h"

#define LOCK_WORD_COUNT_MASK                                                                       \
    UINT32_C(0x3fffffff) /* std's RwLock keeps two waiter flags above it                           \
                          */
#define LOCK_WORD_WRITE_LOCKED LOCK_WORD_COUNT_MASK
#define LOCK_WORD_ALL_PERMITS UINT32_C(0x3ffffffe) /* tokio's RwLock, free; a reader takes 2 */
#define LOCK_WORD_MOST_READERS UINT32_C(0xff)

/* WORD if a lock could be in that state, else LOCK_WORD_OPAQUE. */
static inline uint32_t lock_word_state(uint32_t word)
{
    uint32_t count = word & LOCK_WORD_COUNT_MASK;
    bool small_bytes = !(word & ~UINT32_C(0x03030303));
    /* Counts up to 31 stand for themselves; past that they could be text, but for whole readers of
     * parking_lot's RwLock. */
    bool readers = count < 32 || (count <= LOCK_WORD_MOST_READERS && (count & 0xc) == 0);
    bool near_full = count >= LOCK_WORD_WRITE_LOCKED - LOCK_WORD_MOST_READERS;
    return small_bytes || readers || near_full ? word : LOCK_WORD_OPAQUE;
}

#endif
