#include "runtime/core/trace_file.h"

#include <errno.h>
#include <string.h>

#include "runtime/core/text.h"
#include "runtime/platform/platform.h"
#include "runtime/platform/trace_io.h"
#include "trace/plan.h"

#define DRAFT_PREFIX ".envrace-"

enum {
    DRAFT_DIGITS = 12,
    PAUSE_NANOSECONDS = 5000000,
    MOST_ATTEMPTS = 2000
};

static const char *cause_of(int result)
{
    switch (-result) {
    case ENOSPC:
    case EDQUOT:
        return "the disk is full";
    case EFBIG:
        return "it would exceed the file size limit";
    case EACCES:
    case EPERM:
        return "permission denied";
    case EROFS:
        return "the file system is read-only";
    case ENOENT:
    case ENOTDIR:
        return "no such file or folder";
    case ELOOP:
        return "it is a symbolic link";
    case EISDIR:
        return "it is a folder";
    case ENAMETOOLONG:
        return "its path is too long";
    case EMFILE:
    case ENFILE:
        return "too many files are open";
    default:
        return "the system refused to open or write it";
    }
}

/* ---- Creating ---- */

/* A fresh name in PATH's folder. */
static bool name_draft(char draft[RECORD_MAX_PATH], const char *path)
{
    size_t length = 0;
    uint64_t random[2];

    for (size_t i = 0; path[i]; i++) {
        if (i + sizeof DRAFT_PREFIX + DRAFT_DIGITS >= RECORD_MAX_PATH)
            return false;
        draft[i] = path[i];
        if (path[i] == '/')
            length = i + 1;
    }
    for (const char *prefix = DRAFT_PREFIX; *prefix; prefix++)
        draft[length++] = *prefix;
    platform_random(random);
    for (unsigned digit = 0; digit < DRAFT_DIGITS; digit++)
        draft[length++] = "0123456789abcdef"[random[0] >> 4 * digit & 15];
    draft[length] = '\0';
    return true;
}

static int write_zeros(int fd, size_t size)
{
    const void *zeros = platform_map(CHUNK_BYTES);
    int result = zeros ? 0 : -ENOMEM;

    for (size_t done = 0; done < size && result >= 0; done += (size_t)result) {
        result =
            io_write_at(fd, zeros, size - done < CHUNK_BYTES ? size - done : CHUNK_BYTES, done);
        if (result == 0)
            result = -ENOSPC;
    }
    if (zeros)
        platform_unmap((void *)zeros, CHUNK_BYTES);
    return result;
}

/* Every block is taken now: a hole that met a full disk later would be a SIGBUS in the host. */
static int fill(int fd, const struct trace_label *label)
{
    size_t size = ring_bytes(label->chunk_count);
    int result = io_allocate(fd, size);

    if (result == -EOPNOTSUPP)
        result = write_zeros(fd, size);
    return result < 0 ? result : io_write_at(fd, label, sizeof *label, 0);
}

/* The file gets its name only when it is whole, so nobody sees half a trace. COPY, if given, adds
 * the content of the file at ORIGINAL, whose place the new one then takes. Returns the cause of a
 * failure. Not inlined, as few callers need its stack. */
__attribute__((noinline)) static const char *
create_trace(const char *path, const struct trace_label *label, int (*copy)(int, int), int original)
{
    char draft[RECORD_MAX_PATH];

    if (io_size_limit() < ring_bytes(label->chunk_count))
        return cause_of(-EFBIG);
    if (!name_draft(draft, path))
        return cause_of(-ENAMETOOLONG);

    int fd = io_create(draft);
    if (fd < 0)
        return cause_of(fd);
    int result = fill(fd, label);
    if (result >= 0 && copy)
        result = copy(original, fd);
    platform_close(fd);
    if (result >= 0)
        result = copy ? io_replace(draft, path) : io_publish(draft, path);
    io_remove(draft);
    return result >= 0 || result == -EEXIST ? NULL : cause_of(result);
}

/* ---- Shrunk traces ---- */

/* The start of struct trace_header. */
struct header_start {
    struct trace_label label;
    uint32_t counters[3];
    uint32_t shrunk_to;
    uint32_t is_replaced;
};

_Static_assert(offsetof(struct header_start, is_replaced) ==
                   offsetof(struct trace_header, is_replaced),
               "the two agree");

static int copy_range(int from, size_t start, size_t end, int to, size_t offset)
{
    char *buffer = platform_map(CHUNK_BYTES);
    int result = buffer ? 0 : -ENOMEM;

    for (size_t at = start; at < end && result >= 0; at += (size_t)result) {
        result = io_read_at(from, buffer, end - at < CHUNK_BYTES ? end - at : CHUNK_BYTES, at);
        if (result > 0)
            result = io_write_at(to, buffer, (size_t)result, offset + (at - start));
        if (result == 0)
            result = -EIO;
    }
    if (buffer)
        platform_unmap(buffer, CHUNK_BYTES);
    return result;
}

static int copy_shrunk(int from, int to)
{
    struct header_start start;
    struct io_status status;

    if (io_read_at(from, &start, sizeof start, 0) != (int)sizeof start ||
        io_status(from, &status) < 0)
        return -EIO;
    size_t stored = start.shrunk_to, whole = ring_bytes(start.label.chunk_count);
    if (io_size_limit() < whole + (status.size - stored))
        return -EFBIG;
    int result = copy_range(from, 0, stored, to, 0);
    if (result >= 0)
        result = copy_range(from, stored, (size_t)status.size, to, whole);
    start.shrunk_to = 0;
    return result < 0 ? result : io_write_at(to, &start, sizeof start, 0);
}

static bool has_name(int fd, const char *path)
{
    int named = io_open(path);
    bool same = named >= 0 && platform_file_identity(named) == platform_file_identity(fd);

    if (named >= 0)
        platform_close(named);
    return same;
}

/* One step towards a whole trace at PATH, after which the caller closes FD and looks again. Whoever
 * replaces a trace holds its lock. */
static const char *make_whole(int fd, const char *path, const struct header_start *start)
{
    if (io_lock(fd) == -EWOULDBLOCK) {
        static _Atomic uint32_t never_woken;
        platform_wait(&never_woken, 0, PAUSE_NANOSECONDS);
        return NULL;
    }
    if (!has_name(fd, path))
        return NULL;
    if (start->shrunk_to)
        return create_trace(path, &start->label, copy_shrunk, fd);
    /* The tool that meant to replace it was killed. */
    io_write_at(fd, &(uint32_t){0}, sizeof(uint32_t), offsetof(struct trace_header, is_replaced));
    return NULL;
}

/* ---- Mapping ---- */

static WRITTEN_AT_START uint32_t owner;

bool trace_file_is_own(void)
{
    return io_user() == owner;
}

/* The reason not to use the file at FD, or NULL. */
static const char *examine(int fd, struct header_start *start, struct io_status *status)
{
    const struct trace_label *label = &start->label;

    int result = io_status(fd, status);
    if (result < 0)
        return cause_of(result);
    if (!status->is_regular)
        return "it is not a regular file";
    if (status->size == 0)
        return "it is empty, not a trace; remove it";
    if (io_read_at(fd, start, sizeof *start, 0) < (int)sizeof *label ||
        label_check(label) == LABEL_FOREIGN)
        return "it is not a trace, and is left as it is";
    if (label_check(label) == LABEL_OTHER_VERSION)
        return "it is a trace of a newer format version; upgrade envrace, or remove it";
    if (label_check(label) != LABEL_GOOD ||
        !shrunk_size_is_possible(label->chunk_count, start->shrunk_to) ||
        status->size < stored_ring_bytes(label->chunk_count, start->shrunk_to))
        return "it is a damaged or cut trace; remove it";
    /* Its owner could read the records, or cut the file and so crash the host. */
    owner = status->owner;
    return trace_file_is_own() ? NULL : "it belongs to another user";
}

static void *map_whole(int fd, const char *path, size_t size, const struct io_status *status,
                       const char **cause)
{
    /* A copy may have holes. */
    bool needs_blocks =
        status->allocated < size && strcmp(text_base_name(path), SPARSE_TRACE_NAME) != 0;
    int result = !needs_blocks ? 0 : io_size_limit() < size ? -EFBIG : io_allocate(fd, size);
    if (result < 0 && result != -EOPNOTSUPP) {
        *cause = cause_of(result);
        return NULL;
    }
    void *memory = io_map(fd, size);
    if (!memory)
        *cause = "it cannot be mapped into memory";
    return memory;
}

static int open_or_create(const char *path, size_t size, const char **cause)
{
    struct trace_label label;
    int fd = io_open(path);

    if (fd == -ENOENT) {
        *cause = label_make(&label, size ? size : TRACE_DEFAULT_BYTES)
                     ? create_trace(path, &label, NULL, -1)
                     : "ENVRACE_SIZE must be from 1 to 2047 (MiB)";
        if (*cause)
            return -1;
        fd = io_open(path);
    }
    if (fd < 0)
        *cause = cause_of(fd);
    return fd;
}

void *trace_file_map(const char *path, size_t size, const char **cause)
{
    void *memory = NULL;

    *cause = NULL;
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS && !memory && !*cause; attempt++) {
        struct header_start start = {0};
        struct io_status status;
        int fd = open_or_create(path, size, cause);
        if (fd < 0)
            break;
        *cause = examine(fd, &start, &status);
        if (!*cause && (start.shrunk_to || start.is_replaced))
            *cause = make_whole(fd, path, &start);
        else if (!*cause)
            memory = map_whole(fd, path, ring_bytes(start.label.chunk_count), &status, cause);
        platform_close(fd);
    }
    if (!memory && !*cause)
        *cause = "another process keeps it locked";
    return memory;
}

bool trace_file_unmap_if_replaced(const struct ring *ring)
{
    /* trace_shrink() sets this and then looks for runs, so one of the two sees the other. */
    bool is_replaced = atomic_load(&ring->header->is_replaced);
    if (is_replaced)
        platform_unmap(ring->header, ring_bytes(ring->chunk_count));
    return is_replaced;
}
