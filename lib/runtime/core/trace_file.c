#include "runtime/core/trace_file.h"

#include <errno.h>

#include "runtime/platform/platform.h"
#include "runtime/platform/trace_io.h"
#include "trace/layout.h"

#define DRAFT_PREFIX ".envrace-"

enum {
    DRAFT_DIGITS = 12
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

/* The file gets its name only when it is whole, so nobody sees half a trace. Returns the cause of
 * a failure. Not inlined, as few callers need its stack. */
__attribute__((noinline)) static const char *create_trace(const char *path, size_t size)
{
    struct trace_label label;
    char draft[RECORD_MAX_PATH];

    if (!label_make(&label, size ? size : TRACE_DEFAULT_BYTES))
        return "ENVRACE_SIZE must be from 1 to 2047 (MiB)";
    if (io_size_limit() < ring_bytes(label.chunk_count))
        return cause_of(-EFBIG);
    if (!name_draft(draft, path))
        return cause_of(-ENAMETOOLONG);

    int fd = io_create(draft);
    if (fd < 0)
        return cause_of(fd);
    int result = fill(fd, &label);
    platform_close(fd);
    if (result >= 0)
        result = io_publish(draft, path);
    io_remove(draft);
    return result >= 0 || result == -EEXIST ? NULL : cause_of(result);
}

/* ---- Mapping ---- */

/* The reason not to map the file at FD, or NULL with its ring's SIZE. */
static const char *examine(int fd, bool must_be_own, size_t *size)
{
    struct io_status status;
    struct trace_label label;

    int result = io_status(fd, &status);
    if (result < 0)
        return cause_of(result);
    if (!status.is_regular)
        return "it is not a regular file";
    if (status.size == 0)
        return "it is empty, not a trace; remove it";
    if (io_read_start(fd, &label, sizeof label) != (int)sizeof label ||
        label_check(&label) == LABEL_FOREIGN)
        return "it is not a trace, and is left as it is";
    if (label_check(&label) == LABEL_OTHER_VERSION)
        return "it is a trace of a newer format version; upgrade envrace, or remove it";
    if (label_check(&label) != LABEL_GOOD || status.size < ring_bytes(label.chunk_count))
        return "it is a damaged or cut trace; remove it";
    /* Its owner could read the records, or cut the file and so crash the host. */
    if (must_be_own && !status.is_own)
        return "it belongs to another user";

    /* A copy may have holes. */
    *size = ring_bytes(label.chunk_count);
    if (status.allocated >= *size)
        return NULL;
    result = io_size_limit() < *size ? -EFBIG : io_allocate(fd, *size);
    return result >= 0 || result == -EOPNOTSUPP ? NULL : cause_of(result);
}

void *trace_file_map(const char *path, bool create, size_t size, const char **cause)
{
    int fd = io_open(path);

    if (fd == -ENOENT && create) {
        *cause = create_trace(path, size);
        if (*cause)
            return NULL;
        fd = io_open(path);
    }
    if (fd < 0) {
        *cause = cause_of(fd);
        return NULL;
    }

    *cause = examine(fd, create, &size);
    void *memory = *cause ? NULL : io_map(fd, size);
    if (!memory && !*cause)
        *cause = "it cannot be mapped into memory";
    platform_close(fd);
    return memory;
}
