/* Starting a run from a tool. The library does the same for itself in runtime/trace_file.c. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/file/private.h"

/* Returns 0 or an errno. Where space cannot be reserved here, the library does it on mapping. */
static int allocate(int fd, size_t size)
{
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

static bool create(const char *path, size_t size, struct error *error)
{
    struct trace_label label;
    struct rlimit limit;

    if (!label_make(&label, size ? size : TRACE_DEFAULT_BYTES))
        return error_set(error, "cannot be created: ENVRACE_SIZE must be from 1 to %zu (MiB)",
                         TRACE_MAX_BYTES >> 20);
    size = ring_bytes(label.chunk_count);
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return error_set(error, "would exceed the file size limit (ulimit -f); raise that, or "
                                "lower ENVRACE_SIZE");

    char *draft = must_format("%.*s.envrace-XXXXXX", (int)(path_base(path) - path), path);
    int fd = mkstemp(draft);
    int cause = fd < 0 ? errno : allocate(fd, size);
    if (cause == 0)
        cause = pwrite(fd, &label, sizeof label, 0) < 0 ? errno : publish(draft, path);
    if (fd >= 0) {
        close(fd);
        unlink(draft);
    }
    free(draft);
    return cause == 0 || error_set(error, "cannot be created: %s", strerror(cause));
}

static bool process_exists(uint32_t pid)
{
    return pid > 0 && pid <= INT32_MAX && (kill((pid_t)pid, 0) == 0 || errno == EPERM);
}

static bool start_run(const struct trace *trace, struct ring *ring, struct error *error)
{
    struct stat status;

    if (fstat(trace->fd, &status) != 0 || (uint64_t)status.st_size < ring_bytes(trace->chunk_count))
        return error_set(error, "is cut short; remove it to record again");
    if (status.st_uid != geteuid())
        return error_set(error, "belongs to another user");

    void *header =
        mmap(NULL, sizeof trace->header, PROT_READ | PROT_WRITE, MAP_SHARED, trace->fd, 0);
    if (header == MAP_FAILED)
        return error_set(error, "cannot be mapped: %s", strerror(errno));
    bool started = ring_start_run(ring, header, (uint32_t)getpid(), process_exists);
    munmap(header, sizeof trace->header);
    return started || error_set(error, "has no room for another run; choose another file");
}

uint32_t trace_begin_run(const char *path, size_t size, struct error *error)
{
    struct stat status;
    struct ring ring = {0};

    if (lstat(path, &status) != 0 && errno == ENOENT && !create(path, size, error))
        return 0;
    struct trace *trace = reader_open(path, O_RDWR | O_NOFOLLOW, error);
    bool started = trace && start_run(trace, &ring, error);
    trace_close(trace);
    return started ? ring.run_number : 0;
}
