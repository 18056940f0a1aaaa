/* Memory, files and sockets. */

/* Selects the forms of libc's functions that are no cancellation points. */
#define __DARWIN_NON_CANCELABLE 1

#include <fcntl.h>
#include <mach/mach.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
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

bool platform_file_path(int fd, char *path, size_t size)
{
    KEEP_ERRNO;
    char whole[MAXPATHLEN];

    if (fcntl(fd, F_GETPATH, whole) != 0 || strlen(whole) >= size)
        return false;
    memcpy(path, whole, strlen(whole) + 1);
    return true;
}

int platform_connect(const char *path)
{
    KEEP_ERRNO;
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (strlen(path) >= sizeof address.sun_path)
        return -1;
    memcpy(address.sun_path, path, strlen(path) + 1);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0)
        return -1;
    if (fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && fcntl(fd, F_SETNOSIGPIPE, 1) == 0 &&
        connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

bool platform_send(int fd, const void *bytes, size_t size)
{
    KEEP_ERRNO;

    for (size_t done = 0; done < size;) {
        ssize_t sent = send(fd, (const char *)bytes + done, size - done, 0);
        if (sent > 0)
            done += (size_t)sent;
        else if (sent == 0 || errno != EINTR)
            return false;
    }
    return true;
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
