/* Which chunk and which run give way when space is short. */
#ifndef ENVRACE_TRACE_EVICTION_H
#define ENVRACE_TRACE_EVICTION_H

#include "trace/layout.h"

struct space_choice {
    uint32_t index;
    uint64_t state; /* as it was seen, for the claim's compare-and-swap */
};

enum space_answer {
    SPACE_FOUND,
    SPACE_BUSY, /* every chunk that could give way has a writer in flight */
    SPACE_NONE,
};

static inline struct trace_chunk *ring_chunk(const struct ring *ring, uint32_t index)
{
    return (struct trace_chunk *)(ring->header + 1) + index;
}

/* The chunk that RING's run should take next for records of KIND. */
enum space_answer space_choose_chunk(const struct ring *ring, enum ring_class kind,
                                     struct space_choice *choice);

/* The slot that run NUMBER should take. False if all runs are still going. */
bool space_choose_slot(struct trace_header *header, uint32_t number, struct space_choice *choice);

#endif
