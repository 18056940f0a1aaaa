/*
 * The writer's side of a trace: a lock-free ring in memory that many processes map.
 *
 * No function here waits, allocates, calls libc or changes errno. All are safe in signal handlers
 * and between processes, and a writer that dies at any instruction stalls no other.
 */
#ifndef ENVRACE_TRACE_RING_H
#define ENVRACE_TRACE_RING_H

#include "trace/layout.h"

struct ring_slot {
    void *data; /* 8-byte aligned, not zeroed */
    _Atomic uint64_t *chunk_state;
    uint64_t lap;
    uint32_t size;
};

/* Lay an empty trace over SIZE zeroed bytes. False if SIZE is too small or too large. */
bool ring_format(void *memory, size_t size);

/* Start a numbered run. IS_ALIVE says whether an earlier run's root process still exists. */
bool ring_start_run(struct ring *ring, void *memory, uint32_t root_pid,
                    bool (*is_alive)(uint32_t pid));

/* Join run NUMBER. False if it has given way. */
bool ring_join_run(struct ring *ring, void *memory, uint32_t number);

uint32_t ring_next_image(struct ring *ring);
void ring_mark_run(struct ring *ring, enum run_mark mark);
bool ring_has_mark(const struct ring *ring, enum run_mark mark);

/* Count an event that should have been kept and could not be recorded. */
void ring_count_loss(struct ring *ring);

/*
 * Claim SIZE bytes, a multiple of 8 up to RECORD_MAX_BYTES. Returns false, and counts a loss, if
 * there is no room. Readers ignore the slot until it is committed.
 */
bool ring_reserve(struct ring *ring, enum ring_class kind, size_t size, struct ring_slot *slot);

void ring_commit(struct ring_slot *slot);

/* Commit a record that ends in a struct access_result, which may be stored to until ring_close().
 */
void ring_commit_open(struct ring_slot *slot);
void ring_close(struct ring_slot *slot);

/* Whether a closed slot still holds its record. Only then, and if it is kept, may its count rise.
 */
static inline bool ring_still_holds(const struct ring_slot *slot)
{
    return chunk_tenure(atomic_load_explicit(slot->chunk_state, memory_order_relaxed)) == slot->lap;
}

#endif
