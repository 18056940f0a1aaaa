/* test/model/ring.pml models this protocol; change the two together. */
#include "trace/ring.h"

#include "trace/eviction.h"
#include "trace/records.h"

/* After a search that found no space, so that a full trace does not slow its host. */
enum {
    REFUSALS_PER_SEARCH = 1024
};

bool ring_format(void *memory, size_t size)
{
    struct trace_header *header = memory;
    return label_make(&header->label, size);
}

/* ---- Runs ---- */

static void attach(struct ring *ring, struct trace_header *header, unsigned slot, uint32_t number)
{
    ring->header = header;
    ring->run = &header->runs[slot];
    ring->run_number = number;
    ring->chunk_count = header->label.chunk_count;
    /* An older trace is laid out alike, so it takes this run and keeps its own. */
    if (atomic_load(&ring->run->version) != TRACE_VERSION) {
        __atomic_store_n(&header->label.version, TRACE_VERSION, __ATOMIC_SEQ_CST);
        atomic_store(&ring->run->version, TRACE_VERSION);
    }
}

/* False once the run has given way, which a daemon that outlives its root process can see. */
static bool run_is_held(const struct ring *ring)
{
    return run_number(atomic_load(&ring->run->state)) == ring->run_number;
}

static void set_run_bits(struct trace_run *run, uint32_t number, uint64_t bits)
{
    uint64_t state = atomic_load(&run->state);

    while (run_number(state) == number && (state & bits) != bits &&
           !atomic_compare_exchange_weak(&run->state, &state, state | bits))
        continue;
}

static void note_ended_runs(struct trace_header *header, uint32_t own_pid,
                            bool (*is_alive)(uint32_t pid))
{
    for (unsigned slot = 0; slot < TRACE_RUN_SLOTS; slot++) {
        uint64_t state = atomic_load(&header->runs[slot].state);
        uint32_t pid = (uint32_t)(state >> RUN_PID_SHIFT);
        /* Containers hand out the same pid every time. */
        if (run_number(state) != 0 && !(state & RUN_ENDED) && (pid == own_pid || !is_alive(pid)))
            set_run_bits(&header->runs[slot], run_number(state), RUN_ENDED);
    }
}

static void allow_search(struct trace_run *run)
{
    atomic_store(&run->refusals[RING_KEPT], 0);
    atomic_store(&run->refusals[RING_CYCLING], 0);
}

bool ring_start_run(struct ring *ring, void *memory, uint32_t root_pid,
                    bool (*is_alive)(uint32_t pid))
{
    struct trace_header *header = memory;
    struct space_choice choice;

    if (atomic_load(&header->last_run) >= TRACE_MAX_RUN)
        return false;
    uint32_t number = atomic_fetch_add(&header->last_run, 1) + 1;
    if (number > TRACE_MAX_RUN)
        return false;

    note_ended_runs(header, root_pid, is_alive);
    do {
        if (!space_choose_slot(header, number, &choice))
            return false;
    } while (!atomic_compare_exchange_strong(&header->runs[choice.index].state, &choice.state,
                                             (uint64_t)root_pid << RUN_PID_SHIFT | number));

    attach(ring, header, choice.index, number);
    atomic_store(&ring->run->lost, 0);
    atomic_store(&ring->run->cycled, 0);
    atomic_store(&ring->run->images, 0);
    atomic_store(&ring->run->kept_chunks, 0);
    atomic_store(&ring->run->clock_origin, 0);
    atomic_store(&ring->run->rescued_era, 0);
    ring->run->ending = (struct run_ending){ENDING_UNKNOWN, 0};
    allow_search(ring->run);
    return true;
}

bool ring_join_run(struct ring *ring, void *memory, uint32_t number)
{
    struct trace_header *header = memory;

    for (unsigned slot = 0; number != 0 && slot < TRACE_RUN_SLOTS; slot++) {
        if (run_number(atomic_load(&header->runs[slot].state)) == number) {
            attach(ring, header, slot, number);
            return true;
        }
    }
    return false;
}

uint32_t ring_next_image(struct ring *ring)
{
    return atomic_fetch_add(&ring->run->images, 1) + 1;
}

bool ring_has_mark(const struct ring *ring, enum run_mark mark)
{
    return run_marks(atomic_load(&ring->run->state)) & mark;
}

void ring_mark_run(struct ring *ring, enum run_mark mark)
{
    if (ring_has_mark(ring, mark))
        return;
    set_run_bits(ring->run, ring->run_number, (uint64_t)mark << RUN_MARKS_SHIFT);
    allow_search(ring->run); /* a marked run may displace more */
}

static void count_refusal(struct ring *ring, enum ring_class kind)
{
    if (run_is_held(ring))
        atomic_fetch_add(kind == RING_KEPT ? &ring->run->lost : &ring->run->cycled, 1);
}

void ring_count_loss(struct ring *ring)
{
    count_refusal(ring, RING_KEPT);
}

/* ---- Chunks ---- */

static uint32_t own_mark(const struct ring *ring, enum ring_class kind)
{
    return owner_of(ring->run_number, (unsigned)(ring->run - ring->header->runs), kind);
}

static uint64_t emptied(uint64_t state, uint32_t owner)
{
    uint64_t lap = (state + (UINT64_C(1) << CHUNK_LAP_SHIFT)) & CHUNK_LAP_MASK;
    return (uint64_t)owner << CHUNK_OWNER_SHIFT | lap;
}

/* Empty the chosen chunk and make it this run's. False if it has changed since it was chosen. */
static bool claim(struct ring *ring, enum ring_class kind, struct space_choice *choice)
{
    struct trace_chunk *chunk = ring_chunk(ring, choice->index);
    uint64_t old = choice->state;
    bool owned = chunk_run(old) != 0 && chunk_slot(old) < TRACE_RUN_SLOTS;
    struct trace_run *loser = owned ? &ring->header->runs[chunk_slot(old)] : NULL;

    /* First, so that dying in between cannot hide the loss. */
    if (loser && chunk_class(old) == RING_KEPT)
        set_run_bits(loser, chunk_run(old), RUN_PARTLY_REPLACED);
    atomic_store(&chunk->claimed_at, atomic_fetch_add(&ring->header->claims, 1));

    /* Acquires from ring_close(), so the old records' stores are over before new ones begin. */
    choice->state = emptied(old, own_mark(ring, kind));
    uint64_t expected = old;
    if (!atomic_compare_exchange_strong(&chunk->state, &expected, choice->state))
        return false;

    uint32_t records = atomic_exchange(&chunk->records, 0);
    if (loser && run_number(atomic_load(&loser->state)) == chunk_run(old))
        atomic_fetch_add(&loser->cycled, records);
    return true;
}

/* See that the run's current chunk is no longer FULL. False if there is no space. */
static bool replace_current(struct ring *ring, enum ring_class kind, uint32_t full)
{
    struct trace_run *run = ring->run;
    struct space_choice choice;

    if (!run_is_held(ring))
        return false;
    uint32_t refusals = atomic_load(&run->refusals[kind]);
    if (refusals > 0) {
        atomic_compare_exchange_strong(&run->refusals[kind], &refusals, refusals - 1);
        return false;
    }

    enum space_answer answer = space_choose_chunk(ring, kind, &choice);
    if (atomic_load(&run->current[kind]) != full)
        return true;
    if (answer == SPACE_NONE)
        atomic_store(&run->refusals[kind], REFUSALS_PER_SEARCH);
    if (answer != SPACE_FOUND)
        return false;
    if (!claim(ring, kind, &choice))
        return true;

    if (!atomic_compare_exchange_strong(&run->current[kind], &full, choice.index + 1)) {
        /* Another writer was quicker: give the chunk back, unless it has been written to. */
        if (atomic_compare_exchange_strong(&ring_chunk(ring, choice.index)->state, &choice.state,
                                           emptied(choice.state, 0)))
            allow_search(run);
    } else if (kind == RING_KEPT) {
        atomic_fetch_add(&run->kept_chunks, 1);
    }
    return true;
}

/* ---- Records ---- */

static bool reserve_in(struct ring *ring, uint32_t index, enum ring_class kind, size_t size,
                       struct ring_slot *slot)
{
    struct trace_chunk *chunk = ring_chunk(ring, index);
    uint32_t owner = own_mark(ring, kind);
    size_t needed = SEAL_BYTES + size;
    uint64_t state = atomic_load(&chunk->state);

    do {
        if (chunk_owner(state) != owner || chunk_used(state) + needed > CHUNK_BYTES ||
            chunk_writers(state) == CHUNK_MAX_WRITERS)
            return false;
    } while (!atomic_compare_exchange_weak(&chunk->state, &state,
                                           state + CHUNK_ONE_WRITER + needed / 8));

    if (kind == RING_CYCLING)
        atomic_fetch_add_explicit(&chunk->records, 1, memory_order_relaxed);
    slot->data = (char *)ring->header + chunk_offset(ring->chunk_count, index) + chunk_used(state) +
                 SEAL_BYTES;
    slot->chunk_state = &chunk->state;
    slot->lap = chunk_tenure(state);
    slot->size = (uint32_t)size;
    return true;
}

bool ring_reserve(struct ring *ring, enum ring_class kind, size_t size, struct ring_slot *slot)
{
    /* Every further turn means that another writer has made progress. */
    while (size % 8 == 0 && size <= RECORD_MAX_BYTES) {
        uint32_t current = atomic_load(&ring->run->current[kind]);
        if (current - 1 < ring->chunk_count && reserve_in(ring, current - 1, kind, size, slot))
            return true;
        if (!replace_current(ring, kind, current))
            break;
    }
    count_refusal(ring, kind);
    return false;
}

static void seal(struct ring_slot *slot, bool open)
{
    /* Readers copy the file and verify the checksum, in place of an acquire. */
    atomic_store_explicit((_Atomic uint64_t *)slot->data - 1,
                          seal_make(slot->data, slot->size, open, slot->lap), memory_order_release);
}

void ring_commit(struct ring_slot *slot)
{
    seal(slot, false);
    ring_close(slot);
}

void ring_commit_open(struct ring_slot *slot)
{
    seal(slot, true);
}

void ring_close(struct ring_slot *slot)
{
    uint64_t state = atomic_load(slot->chunk_state);

    /* Releases to claim(). The chunk is another's if this run was taken for ended. */
    while (chunk_tenure(state) == slot->lap && chunk_writers(state) > 0 &&
           !atomic_compare_exchange_weak(slot->chunk_state, &state, state - CHUNK_ONE_WRITER))
        continue;
}
