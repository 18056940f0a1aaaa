/* The bytes of a trace file, as docs/internals/trace-format.md describes them. */
#ifndef ENVRACE_TRACE_LAYOUT_H
#define ENVRACE_TRACE_LAYOUT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TRACE_MAGIC "ENVRACE\x1a"
#define TRACE_DEFAULT_BYTES ((size_t)48 << 20)
#define TRACE_MAX_BYTES ((size_t)2047 << 20)

enum {
    TRACE_FIRST_VERSION = 1,
    TRACE_VERSION = 3,
    TRACE_PAGE_BYTES = 4096,
    TRACE_RUN_SLOTS = 62,
    TRACE_MAX_RUN = (1 << 24) - 1,
    TRACE_MIN_CHUNKS = 8,
    CHUNK_BYTES = 65536,
    SEAL_BYTES = 8,
};

enum ring_class {
    RING_KEPT,    /* stays as long as its run does */
    RING_CYCLING, /* gives way, oldest first, when space is short */
};

/* What a run has done. Runs with more marks are reported first and give way last. */
enum run_mark {
    RUN_HAD_THREADS = 1 << 0,
    RUN_RAN_TESTS = 1 << 1
};

/* ---- The header ---- */

/* Magic and version keep their place in every version. Only the version ever changes: it rises
 * when a newer run is added. */
struct trace_label {
    char magic[8];
    uint32_t version;
    uint32_t chunk_count;
    uint64_t checksum; /* of the fields above, with the version taken as 1 */
};

/* One word, so that a slot changes hands in one step: number, enum run_mark, flags, root pid. */
#define RUN_MARKS_SHIFT 24
#define RUN_ENDED (UINT64_C(1) << 26)
#define RUN_PARTLY_REPLACED (UINT64_C(1) << 27)
#define RUN_EXAMINED (UINT64_C(1) << 28) /* for the next flag, by a later run */
#define RUN_ENDED_IN_CALL (UINT64_C(1) << 29)
#define RUN_PID_SHIFT 32

enum ending_kind {
    ENDING_UNKNOWN, /* no tool started the run */
    ENDING_AWAITED,
    ENDING_EXITED,
    ENDING_KILLED,     /* by a signal */
    ENDING_INTERRUPTED /* the tool was */
};

/* What became of the command, as the tool that started it saw. */
struct run_ending {
    uint16_t kind;
    uint16_t status; /* as a shell gives it */
};

struct trace_run {
    _Atomic uint64_t state;
    _Atomic uint64_t lost;
    _Atomic uint64_t cycled;
    _Atomic uint32_t current[2];  /* by class: index plus one of the chunk being filled */
    _Atomic uint32_t refusals[2]; /* by class: how many records to refuse before searching again */
    _Atomic uint32_t images;
    _Atomic uint32_t kept_chunks;
    _Atomic uint32_t version; /* of its records; 0 stands for 1 */
    struct run_ending ending;
    _Atomic uint32_t clock_origin; /* the Unix time at which its records' clock read 0; or 0 */
    _Atomic uint32_t rescued_era;  /* see the library's record/rescue.h */
};

struct trace_header {
    struct trace_label label;
    _Atomic uint32_t last_run;
    _Atomic uint32_t chunks_touched; /* chunks from here on have never been used */
    _Atomic uint32_t claims;         /* a clock for the chunks' ages */
    uint32_t shrunk_to; /* if not 0, the ring is stored only up to here, and must not be mapped */
    _Atomic uint32_t is_replaced; /* a shrunk copy is taking, or has taken, this file's name */
    uint32_t unused[21];
    struct trace_run runs[TRACE_RUN_SLOTS];
};

_Static_assert(sizeof(struct trace_header) == TRACE_PAGE_BYTES, "the header is one page");

/* One process's handle on one run. */
struct ring {
    struct trace_header *header;
    struct trace_run *run;
    uint32_t run_number;
    uint32_t chunk_count; /* a private copy: the mapped one could be altered */
};

static inline uint32_t run_number(uint64_t state)
{
    return (uint32_t)state & TRACE_MAX_RUN;
}

static inline unsigned run_marks(uint64_t state)
{
    return (unsigned)(state >> RUN_MARKS_SHIFT) & (RUN_HAD_THREADS | RUN_RAN_TESTS);
}

/* ---- The chunk table ---- */

/* From the low end: words used (14 bits), writers in flight (8), lap (11), class (1), run slot (6),
 * run number (24; 0 for a free chunk). */
#define CHUNK_ONE_WRITER (UINT64_C(1) << 14)
#define CHUNK_MAX_WRITERS 255U
#define CHUNK_LAP_SHIFT 22
#define CHUNK_LAP_MASK (UINT64_C(0x7ff) << CHUNK_LAP_SHIFT)
#define CHUNK_OWNER_SHIFT 33

struct trace_chunk {
    _Atomic uint64_t state;
    _Atomic uint32_t claimed_at;
    _Atomic uint32_t records; /* in a cycling chunk, to count them when it gives way */
};

static inline size_t chunk_used(uint64_t state)
{
    return (size_t)(state & (CHUNK_ONE_WRITER - 1)) * 8;
}

static inline unsigned chunk_writers(uint64_t state)
{
    return (unsigned)(state / CHUNK_ONE_WRITER) & CHUNK_MAX_WRITERS;
}

/* Owner and lap together, which change whenever the chunk is emptied. */
static inline uint64_t chunk_tenure(uint64_t state)
{
    return state >> CHUNK_LAP_SHIFT;
}

static inline uint32_t chunk_owner(uint64_t state)
{
    return (uint32_t)(state >> CHUNK_OWNER_SHIFT);
}

static inline uint32_t owner_of(uint32_t number, unsigned slot, enum ring_class kind)
{
    return number << 7 | slot << 1 | (kind == RING_CYCLING);
}

static inline enum ring_class chunk_class(uint64_t state)
{
    return chunk_owner(state) & 1 ? RING_CYCLING : RING_KEPT;
}

static inline unsigned chunk_slot(uint64_t state)
{
    return chunk_owner(state) >> 1 & 63;
}

static inline uint32_t chunk_run(uint64_t state)
{
    return chunk_owner(state) >> 7;
}

static inline size_t chunk_offset(uint32_t chunk_count, uint32_t index)
{
    size_t table = chunk_count * sizeof(struct trace_chunk);
    size_t table_pages = (table + TRACE_PAGE_BYTES - 1) / TRACE_PAGE_BYTES;
    return (1 + table_pages) * TRACE_PAGE_BYTES + (size_t)index * CHUNK_BYTES;
}

static inline size_t ring_bytes(uint32_t chunk_count)
{
    return chunk_offset(chunk_count, chunk_count);
}

/* Where the stored part of the ring ends and the appendices begin. */
static inline size_t stored_ring_bytes(uint32_t chunk_count, uint32_t shrunk_to)
{
    return shrunk_to ? shrunk_to : ring_bytes(chunk_count);
}

static inline bool shrunk_size_is_possible(uint32_t chunk_count, uint32_t shrunk_to)
{
    size_t size = stored_ring_bytes(chunk_count, shrunk_to);
    return size >= chunk_offset(chunk_count, 0) && size <= ring_bytes(chunk_count);
}

/* ---- Seals ---- */

/* The word before a record. From the low end: its words (12 bits), whether it ends in a result that
 * the checksum leaves out (1), a tag of the chunk's tenure (19), the checksum (32). */
#define SEAL_OPEN (UINT64_C(1) << 12)

static inline size_t seal_size(uint64_t seal)
{
    return (size_t)(seal & (SEAL_OPEN - 1)) * 8;
}

/* Whether SEAL could have been written in TENURE: a cheap test before the checksum. */
bool seal_has_tag(uint64_t seal, uint64_t tenure);
uint64_t seal_make(const void *record, size_t size, bool open, uint64_t tenure);

/* Detects accidents, not forgery. SIZE is a multiple of 8. */
uint64_t trace_checksum(const void *bytes, size_t size, uint64_t seed);

/* ---- Labels and appendices ---- */

enum label_verdict {
    LABEL_GOOD,
    LABEL_FOREIGN,
    LABEL_OTHER_VERSION,
    LABEL_DAMAGED
};

/* The label of a trace of at most SIZE bytes. False if SIZE is too small or too large. */
bool label_make(struct trace_label *label, size_t size);
enum label_verdict label_check(const struct trace_label *label);

/* Followed by its bytes, zero-padded to a multiple of 8. */
struct appendix_head {
    uint64_t checksum; /* of all that follows it, padding included */
    uint64_t size;
    uint32_t run;
    uint32_t kind;
};

#endif
