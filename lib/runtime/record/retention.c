#include "runtime/record/retention.h"

#include "trace/hash.h"

enum {
    FILTER_WORDS = 4096,
    READ_OVERHEAD_BYTES = 96,
    FIRST_READS_BYTES = 12 << 20, /* a quarter of the default trace */
    DETAILED_STATE_BYTES = 4 << 20,
    STATE_READS_BYTES = 12 << 20,
};

/* A Bloom filter: it may take a new key for a known one, never the reverse. */
struct filter {
    _Atomic uint64_t words[FILTER_WORDS];
};

static struct filter written, cycled, sites;
static _Atomic uint32_t first_reads_bytes, state_reads_bytes;

static uint64_t filter_bits(uint64_t key)
{
    return UINT64_C(1) << (key >> 58) | UINT64_C(1) << (key >> 52 & 63) |
           UINT64_C(1) << (key >> 46 & 63);
}

static bool filter_has(struct filter *filter, uint64_t key)
{
    return (PEEK(filter->words[key % FILTER_WORDS]) & filter_bits(key)) == filter_bits(key);
}

/* True if KEY is new. */
static bool filter_add(struct filter *filter, uint64_t key)
{
    uint64_t bits = filter_bits(key);
    return (atomic_fetch_or(&filter->words[key % FILTER_WORDS], bits) & bits) != bits;
}

enum ring_class retention_of_read(uint64_t name_hash, uint64_t site, unsigned depth)
{
    /* A lone thread races with no one; its reads matter only to the parent it inherits from. */
    if (!PEEK(runtime.threaded) || runtime.image_flags & IMAGE_BUILD_TOOL)
        return RING_CYCLING;
    if (filter_has(&written, name_hash))
        return RING_KEPT;
    if (PEEK(first_reads_bytes) < FIRST_READS_BYTES && filter_add(&sites, site)) {
        atomic_fetch_add(&first_reads_bytes, READ_OVERHEAD_BYTES + 8 * depth);
        return RING_KEPT;
    }
    filter_add(&cycled, name_hash);
    return RING_CYCLING;
}

bool retention_affords_detail(void)
{
    return PEEK(state_reads_bytes) < DETAILED_STATE_BYTES;
}

enum ring_class retention_of_state_read(uint64_t name_hash, size_t bytes, bool is_first)
{
    if (PEEK(state_reads_bytes) < STATE_READS_BYTES) {
        atomic_fetch_add(&state_reads_bytes, READ_OVERHEAD_BYTES + (uint32_t)bytes);
        return RING_KEPT;
    }
    if (is_first || filter_has(&written, name_hash))
        return RING_KEPT;
    filter_add(&cycled, name_hash);
    return RING_CYCLING;
}

bool retention_note_write(uint64_t name_hash)
{
    if (!PEEK(runtime.threaded))
        return false;
    if (!filter_has(&written, name_hash))
        filter_add(&written, name_hash);
    return filter_has(&cycled, name_hash);
}

bool retention_note_variable_write(uint64_t name_hash, enum access_op op)
{
    bool walks_cycled = PEEK(runtime.follows_files) && retention_note_write(hash_text(""));
    return retention_note_write(name_hash) || walks_cycled ||
           (op == OP_CLEARENV && PEEK(runtime.threaded));
}
