/* Starting and ending a run from a tool. The library starts its own in core/trace_file.c. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/file/load.h"
#include "trace/file/private.h"
#include "trace/plan.h"

/* Returns 0 or an errno. Where space cannot be reserved here, the library does it on mapping. */
static int allocate(int fd, const char *path, size_t size)
{
    if (strcmp(path_base(path), SPARSE_TRACE_NAME) == 0)
        return ftruncate(fd, (off_t)size) == 0 ? 0 : errno;
#if defined _POSIX_ADVISORY_INFO && _POSIX_ADVISORY_INFO > 0
    int cause = posix_fallocate(fd, 0, (off_t)size);
    if (cause != EOPNOTSUPP && cause != EINVAL)
        return cause;
#endif
    return ftruncate(fd, (off_t)size) == 0 ? 0 : errno;
}

/* Returns 0 or an errno. A trace that another process has put at PATH meanwhile is as good. */
static int publish(const char *draft, const char *path)
{
    struct stat status;

    if (link(draft, path) == 0 || lstat(path, &status) == 0)
        return 0;
    return rename(draft, path) == 0 ? 0 : errno; /* a file system without hard links */
}

/* A file that takes a trace's name only when it is whole. */
struct draft_file {
    char *path;
    int fd;
};

static struct draft_file draft_beside(const char *path)
{
    char *name = must_format("%.*s.envrace-XXXXXX", (int)(path_base(path) - path), path);
    return (struct draft_file){name, mkstemp(name)};
}

static void draft_drop(struct draft_file draft)
{
    if (draft.fd >= 0) {
        close(draft.fd);
        unlink(draft.path);
    }
    free(draft.path);
}

static bool is_within_limit(size_t size, struct error *error)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= size ||
           error_set(error, "would exceed the file size limit (ulimit -f); raise that, or "
                            "lower ENVRACE_SIZE");
}

static bool create(const char *path, size_t size, struct error *error)
{
    struct trace_label label;

    if (!label_make(&label, size ? size : TRACE_DEFAULT_BYTES))
        return error_set(error, "cannot be created: ENVRACE_SIZE must be from 1 to %zu (MiB)",
                         TRACE_MAX_BYTES >> 20);
    size = ring_bytes(label.chunk_count);
    if (!is_within_limit(size, error))
        return false;

    struct draft_file draft = draft_beside(path);
    int cause = draft.fd < 0 ? errno : allocate(draft.fd, path, size);
    if (cause == 0)
        cause = pwrite(draft.fd, &label, sizeof label, 0) < 0 ? errno : publish(draft.path, path);
    draft_drop(draft);
    return cause == 0 || error_set(error, "cannot be created: %s", strerror(cause));
}

/* ---- Resizing ---- */

static bool copy_range(int from, size_t start, size_t end, int to, size_t offset)
{
    char buffer[CHUNK_BYTES];

    for (size_t at = start; at < end; at += sizeof buffer) {
        size_t size = end - at < sizeof buffer ? end - at : sizeof buffer;
        errno = EIO;
        if (reader_read_at(from, buffer, size, at) != size ||
            !reader_write_at(to, buffer, size, offset + (at - start)))
            return false;
    }
    return true;
}

/* Put a copy in place of TRACE, whose ring is stored up to SHRUNK_TO, or whole if that is 0. Never
 * done in place: a process that has outlived its run may still have the old file mapped. */
static bool resize(const struct trace *trace, const char *path, uint32_t shrunk_to,
                   struct error *error)
{
    size_t old = reader_appendices_start(trace),
           new = stored_ring_bytes(trace->chunk_count, shrunk_to);
    struct trace_header header = trace->header;
    struct stat status;

    if (fstat(trace->fd, &status) != 0 || (uint64_t)status.st_size < old)
        return error_set(error, "is cut short; remove it to record again");
    if (!is_within_limit(new + ((size_t)status.st_size - old), error))
        return false;
    header.shrunk_to = shrunk_to;
    header.is_replaced = false;

    struct draft_file draft = draft_beside(path);
    int cause = draft.fd < 0 ? errno : allocate(draft.fd, path, new);
    if (cause == 0 &&
        !(reader_write_at(draft.fd, &header, sizeof header, 0) &&
          copy_range(trace->fd, sizeof header, old < new ? old : new, draft.fd, sizeof header) &&
          copy_range(trace->fd, old, (size_t)status.st_size, draft.fd, new) &&
          fchmod(draft.fd, status.st_mode & ALLPERMS) == 0 && rename(draft.path, path) == 0))
        cause = errno;
    draft_drop(draft);
    return cause == 0 || error_set(error, "cannot be rewritten: %s", strerror(cause));
}

/* ---- Runs ---- */

static bool process_exists(uint32_t pid)
{
    return pid > 0 && pid <= INT32_MAX && (kill((pid_t)pid, 0) == 0 || errno == EPERM);
}

static bool is_usable(const struct trace *trace, struct error *error)
{
    struct stat status;

    if (fstat(trace->fd, &status) != 0 || (uint64_t)status.st_size < reader_appendices_start(trace))
        return error_set(error, "is cut short; remove it to record again");
    return status.st_uid == geteuid() || error_set(error, "belongs to another user");
}

static struct trace_header *map_header(const struct trace *trace, struct error *error)
{
    void *header =
        mmap(NULL, sizeof trace->header, PROT_READ | PROT_WRITE, MAP_SHARED, trace->fd, 0);
    if (header != MAP_FAILED)
        return header;
    error_set(error, "cannot be mapped: %s", strerror(errno));
    return NULL;
}

/* Open for writing, with all of its ring. */
static struct trace *open_whole(const char *path, struct error *error)
{
    for (;;) {
        struct trace *trace = reader_open(path, O_RDWR | O_NOFOLLOW, error);
        bool usable = trace && is_usable(trace, error);
        if (usable && !trace->header.shrunk_to)
            return trace;
        bool grown = usable && resize(trace, path, 0, error);
        trace_close(trace);
        if (!grown)
            return NULL;
    }
}

uint32_t trace_begin_run(const char *path, size_t size, struct error *error)
{
    struct stat status;
    struct ring ring = {0};

    if (lstat(path, &status) != 0 && errno == ENOENT && !create(path, size, error))
        return 0;
    struct trace *trace = open_whole(path, error);
    struct trace_header *header = trace ? map_header(trace, error) : NULL;
    if (header) {
        if (!ring_start_run(&ring, header, (uint32_t)getpid(), process_exists))
            error_set(error, "has no room for another run; choose another file");
        munmap(header, sizeof *header);
    }
    trace_close(trace);
    return ring.run_number;
}

bool trace_is_nearly_empty(const struct trace *trace)
{
    uint32_t used = 0;

    for (uint32_t index = 0; index < trace->chunk_count; index++)
        used += chunk_run(trace->chunks[index].state) != 0;
    return trace->run_count < TRACE_RUN_SLOTS && used <= trace->chunk_count / 8;
}

bool trace_store_ending(const char *path, uint32_t run, struct run_ending ending,
                        struct error *error)
{
    struct trace *trace = reader_open(path, O_RDWR | O_NOFOLLOW, error);
    const struct trace_run *slot = trace ? reader_find_run(trace, run) : NULL;
    size_t offset = slot ? (size_t)((const char *)&slot->ending - (char *)&trace->header) : 0;
    bool stored = slot && reader_write_at(trace->fd, &ending, sizeof ending, offset);

    if (trace && !stored)
        error_set(error, "cannot be written: %s", slot ? strerror(errno) : "the run gave way");
    trace_close(trace);
    return stored;
}

static bool has_live_run(const struct trace_header *header)
{
    for (unsigned slot = 0; slot < TRACE_RUN_SLOTS; slot++) {
        uint64_t state = atomic_load(&header->runs[slot].state);
        if (run_number(state) && !(state & RUN_ENDED) &&
            process_exists((uint32_t)(state >> RUN_PID_SHIFT)))
            return true;
    }
    return false;
}

static uint32_t used_ring_bytes(const struct trace *trace)
{
    size_t end = chunk_offset(trace->chunk_count, 0);

    /* Readers look at one word more than is used. */
    for (uint32_t index = 0; index < trace->chunk_count; index++) {
        uint64_t state = trace->chunks[index].state;
        if (chunk_run(state))
            end = chunk_offset(trace->chunk_count, index) + chunk_used(state) + SEAL_BYTES;
    }
    return end < ring_bytes(trace->chunk_count) ? (uint32_t)end : 0;
}

void trace_finish_run(const char *path, uint32_t run)
{
    struct error error;
    struct trace *trace = reader_open(path, O_RDWR | O_NOFOLLOW, &error);
    struct trace_header *header = trace ? map_header(trace, &error) : NULL;
    struct ring ring;

    if (header && ring_join_run(&ring, header, run)) {
        atomic_fetch_or(&ring.run->state, RUN_ENDED);
        /* A run that starts from here on sees this, and waits for the new file. */
        atomic_store(&header->is_replaced, true);
        if (has_live_run(header) || !reader_read_tables(trace, &error) ||
            !resize(trace, path, used_ring_bytes(trace), &error))
            atomic_store(&header->is_replaced, false);
    }
    if (header)
        munmap(header, sizeof *header);
    trace_close(trace);
}
