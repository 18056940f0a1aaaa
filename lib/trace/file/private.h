/* What the reader's files share. */
#ifndef ENVRACE_TRACE_FILE_PRIVATE_H
#define ENVRACE_TRACE_FILE_PRIVATE_H

#include "base/base.h"
#include "trace/file/runs.h"

struct appendix {
    uint32_t run;
    uint32_t kind;
    const char *bytes;
    size_t size;
};

struct appendices {
    VEC(struct appendix) entries;
    size_t file_bytes; /* all that follows the ring, sound or not */
    bool loaded;
    bool damaged;
};

struct trace {
    int fd;
    uint32_t chunk_count;
    struct trace_header header;
    struct trace_chunk *chunks;
    struct run_summary runs[TRACE_RUN_SLOTS];
    size_t run_count;
    struct appendices appendices;
    struct arena memory;
};

static inline size_t reader_appendices_start(const struct trace *trace)
{
    return stored_ring_bytes(trace->chunk_count, trace->header.shrunk_to);
}

/* flock(). Where the file system has no locks, checksums still catch a clash. */
void reader_lock(int fd, int operation);

/* trace_open() with open()'s FLAGS. A trace that is open for writing is locked until it is closed.
 */
struct trace *reader_open(const char *path, int flags, struct error *error);

/* Read the header and the chunk table as they are now. */
bool reader_read_tables(struct trace *trace, struct error *error);

/* The number of bytes read, which is short at the end of the file or on an error. */
size_t reader_read_at(int fd, void *bytes, size_t size, uint64_t offset);

/* False, with errno set, if not all could be written. */
bool reader_write_at(int fd, const void *bytes, size_t size, size_t offset);

/* NULL if the trace does not hold run NUMBER. */
const struct trace_run *reader_find_run(const struct trace *trace, uint32_t number);

/* Whether the SIZE bytes at HEAD keep the promises of struct run_records. */
bool record_is_sound(const struct record_head *head, size_t size);

#endif
