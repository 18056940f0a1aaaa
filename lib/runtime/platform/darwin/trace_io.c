#include "runtime/platform/trace_io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The result of a libc call in the contract's form, with errno put back. */
static int settle(long result, int saved_errno)
{
    int settled = result < 0 ? -errno : (int)result;

    errno = saved_errno;
    return settled;
}

int io_open(const char *path)
{
    int saved = errno;
    return settle(open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK), saved);
}

int io_create(const char *path)
{
    int saved = errno;
    int fd = settle(open(path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0600), saved);

    if (fd >= 0)
        settle(fchmod(fd, 0600), saved); /* whatever the umask */
    return fd;
}

int io_status(int fd, struct io_status *status)
{
    int saved = errno;
    struct stat file;

    int result = settle(fstat(fd, &file), saved);
    if (result == 0)
        *status = (struct io_status){S_ISREG(file.st_mode), file.st_uid, (uint64_t)file.st_size,
                                     (uint64_t)file.st_blocks * 512};
    return result;
}

int io_read_at(int fd, void *bytes, size_t size, size_t offset)
{
    int saved = errno;
    return settle(pread(fd, bytes, size, (off_t)offset), saved);
}

int io_write_at(int fd, const void *bytes, size_t size, size_t offset)
{
    int saved = errno;
    return settle(pwrite(fd, bytes, size, (off_t)offset), saved);
}

/* F_PREALLOCATE only adds space past the end; it cannot fill holes. */
int io_allocate(int fd, size_t size)
{
    int saved = errno;
    struct io_status status;

    if (io_status(fd, &status) < 0 || status.size > 0)
        return -EOPNOTSUPP;
    fstore_t store = {
        .fst_flags = F_ALLOCATEALL, .fst_posmode = F_PEOFPOSMODE, .fst_length = (off_t)size};
    int result = settle(fcntl(fd, F_PREALLOCATE, &store), saved);
    if (result < 0)
        return result == -ENOSPC || result == -EDQUOT ? result : -EOPNOTSUPP;
    return settle(ftruncate(fd, (off_t)size), saved);
}

int io_link(const char *file, const char *path)
{
    int saved = errno;
    return settle(link(file, path), saved);
}

int io_publish(const char *draft, const char *path)
{
    int saved = errno;
    int result = settle(renamex_np(draft, path, RENAME_EXCL), saved);

    return result == 0 || result == -EEXIST ? result : io_link(draft, path);
}

int io_replace(const char *draft, const char *path)
{
    int saved = errno;
    return settle(rename(draft, path), saved);
}

int io_lock(int fd)
{
    int saved = errno;
    return settle(flock(fd, LOCK_EX | LOCK_NB), saved);
}

void io_remove(const char *path)
{
    int saved = errno;
    settle(unlink(path), saved);
}

uint32_t io_user(void)
{
    return geteuid();
}

uint64_t io_size_limit(void)
{
    int saved = errno;
    struct rlimit limit;

    return settle(getrlimit(RLIMIT_FSIZE, &limit), saved) == 0 ? limit.rlim_cur : UINT64_MAX;
}

void *io_map(int fd, size_t size)
{
    int saved = errno;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (memory != MAP_FAILED)
        madvise(memory, size, MADV_RANDOM);
    errno = saved;
    return memory == MAP_FAILED ? NULL : memory;
}

/* There is no advice that maps pages for writing. */
void io_prepare(void *start, size_t size)
{
    (void)start;
    (void)size;
}
