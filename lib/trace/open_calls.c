#include "trace/open_calls.h"

#include "trace/eviction.h"
#include "trace/records.h"

/* A repeated read is counted in a record that has been closed, so only its own count shows it. */
static bool has_open_call(const struct ring *ring, uint32_t index, uint64_t state)
{
    if (chunk_writers(state) > 0 || chunk_class(state) == RING_CYCLING)
        return chunk_writers(state) > 0;
    const char *chunk = (const char *)ring->header + chunk_offset(ring->chunk_count, index);
    size_t used = chunk_used(state) < CHUNK_BYTES ? chunk_used(state) : CHUNK_BYTES;
    for (size_t at = 0; at < used;) {
        uint64_t seal = atomic_load((const _Atomic uint64_t *)(const void *)(chunk + at));
        at += SEAL_BYTES + seal_size(seal);
        if (at > used || seal_size(seal) < sizeof(struct record_head))
            break;
        const struct access_result *end = (const void *)(chunk + at);
        if (seal & SEAL_OPEN && atomic_load(&end[-1].calls) % 2)
            return true;
    }
    return false;
}

static bool ended_in_a_call(const struct ring *ring, uint32_t number)
{
    for (uint32_t index = 0; index < ring->chunk_count; index++) {
        uint64_t state = atomic_load(&ring_chunk(ring, index)->state);
        if (chunk_run(state) == number && has_open_call(ring, index, state))
            return true;
    }
    return false;
}

void open_calls_mark_runs(const struct ring *ring)
{
    for (struct trace_run *run = ring->header->runs; run < ring->header->runs + TRACE_RUN_SLOTS;
         run++) {
        uint64_t state = atomic_load(&run->state);
        if (!(state & RUN_ENDED) || state & RUN_EXAMINED || run_marks(state) != RUN_HAD_THREADS ||
            run->ending.kind != ENDING_UNKNOWN)
            continue;
        uint64_t found = ended_in_a_call(ring, run_number(state)) ? RUN_ENDED_IN_CALL : 0;
        atomic_compare_exchange_strong(&run->state, &state, state | RUN_EXAMINED | found);
    }
}
