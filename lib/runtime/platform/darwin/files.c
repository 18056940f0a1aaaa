/* Memory and files. */

/* Selects the forms of libc's functions that are no cancellation points. */
#define __DARWIN_NON_CANCELABLE 1

#include <fcntl.h>
#include <mach/mach.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/platform/darwin/keep_errno.h"
#include "runtime/platform/platform.h"

static void *map(size_t size, int protection, int flags, int fd)
{
    KEEP_ERRNO;
    void *memory = mmap(NULL, size, protection, flags, fd, 0);

    return memory == MAP_FAILED ? NULL : memory;
}

void *platform_map(size_t size)
{
    return map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1);
}

void *platform_map_shared(size_t size)
{
    return map(size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1);
}

void platform_unmap(void *memory, size_t size)
{
    KEEP_ERRNO;
    munmap(memory, size);
}

bool platform_peek(void *to, uintptr_t from, size_t size)
{
    vm_size_t copied = 0;

    return vm_read_overwrite(mach_task_self(), from, size, (vm_address_t)to, &copied) ==
               KERN_SUCCESS &&
           copied == size;
}

void platform_note_sandbox(void)
{
}

bool platform_is_readable(uintptr_t address)
{
    char byte;
    return platform_peek(&byte, address, 1);
}

unsigned platform_peek_pieces(void *to, const uintptr_t *from, unsigned count, size_t size)
{
    unsigned done = 0;

    while (done < count && platform_peek((char *)to + done * size, from[done], size))
        done++;
    return done;
}

const void *platform_map_file(const char *path, size_t *size)
{
    KEEP_ERRNO;
    struct stat status;
    const void *bytes = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (fd < 0)
        return NULL;
    if (fstat(fd, &status) == 0 && status.st_size > 0) {
        *size = (size_t)status.st_size;
        /* Without the flag, reading a program whose signature is stale kills the reader. */
        bytes = map(*size, PROT_READ, MAP_PRIVATE | MAP_RESILIENT_CODESIGN, fd);
    }
    close(fd);
    return bytes;
}

uint64_t platform_file_identity(int fd)
{
    KEEP_ERRNO;
    struct stat status;

    if (fstat(fd, &status) != 0)
        return 0;
    uint64_t identity = (uint64_t)status.st_dev * UINT64_C(0x9e3779b97f4a7c15) + status.st_ino;
    return identity ? identity : 1;
}

bool platform_is_terminal(int fd)
{
    KEEP_ERRNO;
    return isatty(fd);
}

bool platform_file_path(int fd, char *path, size_t size)
{
    KEEP_ERRNO;
    char whole[MAXPATHLEN];

    if (fcntl(fd, F_GETPATH, whole) != 0 || strlen(whole) >= size)
        return false;
    memcpy(path, whole, strlen(whole) + 1);
    return true;
}

enum post_result platform_post(const char *path, const void *bytes, size_t size)
{
    KEEP_ERRNO;
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (fd < 0)
        return POST_FAILED;
    ssize_t written = fcntl(fd, F_SETNOSIGPIPE, 1) == 0 ? write(fd, bytes, size) : 0;
    bool is_full = written < 0 && errno == EAGAIN;
    close(fd);
    return written > 0 ? POST_DONE : is_full ? POST_FULL : POST_FAILED;
}

void platform_close(int fd)
{
    KEEP_ERRNO;
    close(fd);
}

static bool would_pass_size_limit(int fd, size_t size)
{
    struct stat status;
    struct rlimit limit;

    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
           getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)status.st_size + size > limit.rlim_cur;
}

void platform_warn(const char *line)
{
    KEEP_ERRNO;
    int was_quiet = fcntl(STDERR_FILENO, F_GETNOSIGPIPE);

    if (was_quiet < 0 || would_pass_size_limit(STDERR_FILENO, strlen(line)))
        return;
    fcntl(STDERR_FILENO, F_SETNOSIGPIPE, 1);
    write(STDERR_FILENO, line, strlen(line));
    fcntl(STDERR_FILENO, F_SETNOSIGPIPE, was_quiet);
}
