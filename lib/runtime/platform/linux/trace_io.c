#include "runtime/platform/trace_io.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "runtime/platform/linux/kernel.h"

enum {
    RENAME_WITHOUT_REPLACING = 1,
    ADVICE_POPULATE_WRITE = 23 /* from Linux 5.14 */
};

int io_open(const char *path)
{
    return (int)KERNEL(openat, AT_FDCWD, path,
                       O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK);
}

int io_create(const char *path)
{
    int fd = (int)KERNEL(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0600);

    if (fd >= 0)
        KERNEL(fchmod, fd, 0600); /* whatever the umask */
    return fd;
}

int io_status(int fd, struct io_status *status)
{
#ifdef SYS_fstat64
    struct stat64 file = {0};
    long result = KERNEL(fstat64, fd, &file);
#else
    struct stat file = {0};
    long result = KERNEL(fstat, fd, &file);
#endif

    *status = (struct io_status){S_ISREG(file.st_mode), file.st_uid, (uint64_t)file.st_size,
                                 (uint64_t)file.st_blocks * 512};
    return (int)result;
}

int io_read_at(int fd, void *bytes, size_t size, size_t offset)
{
    return (int)KERNEL(pread64, fd, bytes, size, offset);
}

int io_write_at(int fd, const void *bytes, size_t size, size_t offset)
{
    return (int)KERNEL(pwrite64, fd, bytes, size, offset);
}

int io_allocate(int fd, size_t size)
{
    long result;

    /* On 32-bit CPUs the offset takes two arguments. */
    do
        result = sizeof(long) == 8 ? KERNEL(fallocate, fd, 0, 0, size)
                                   : KERNEL(fallocate, fd, 0, 0, 0, size);
    while (result == -EINTR);
    return result == -ENOSYS || result == -EINVAL ? -EOPNOTSUPP : (int)result;
}

int io_link(const char *file, const char *path)
{
    return (int)KERNEL(linkat, AT_FDCWD, file, AT_FDCWD, path);
}

int io_publish(const char *draft, const char *path)
{
    long result = KERNEL(renameat2, AT_FDCWD, draft, AT_FDCWD, path, RENAME_WITHOUT_REPLACING);

    /* Some file systems have only one of the two. */
    if (result != 0 && result != -EEXIST)
        result = io_link(draft, path);
    return (int)result;
}

int io_replace(const char *draft, const char *path)
{
    return (int)KERNEL(renameat, AT_FDCWD, draft, AT_FDCWD, path);
}

int io_lock(int fd)
{
    return (int)KERNEL(flock, fd, LOCK_EX | LOCK_NB);
}

void io_remove(const char *path)
{
    KERNEL(unlinkat, AT_FDCWD, path);
}

uint32_t io_user(void)
{
#ifdef SYS_geteuid32
    return (uint32_t)KERNEL(geteuid32);
#else
    return (uint32_t)KERNEL(geteuid);
#endif
}

uint64_t io_size_limit(void)
{
    uint64_t limits[2] = {UINT64_MAX, UINT64_MAX};

    KERNEL(prlimit64, 0, RLIMIT_FSIZE, NULL, limits);
    return limits[0];
}

void *io_map(int fd, size_t size)
{
#ifdef SYS_mmap2
    long address = KERNEL(mmap2, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
#else
    long address = KERNEL(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
#endif

    if (address < 0 && address > -4096)
        return NULL;
    KERNEL(madvise, address, size, MADV_RANDOM);
    return (void *)address;
}

void io_prepare(void *start, size_t size)
{
    KERNEL(madvise, start, size, ADVICE_POPULATE_WRITE);
}
