/* Files and mappings. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include "libsystem.h"

enum {
    DARWIN_PATH_MAX = 1024,
    DARWIN_NONBLOCK = 0x4
};

AS_IN_GLIBC(access);
AS_IN_GLIBC(chdir);
AS_IN_GLIBC(close);
AS_IN_GLIBC(closedir);
AS_IN_GLIBC(dirfd);
AS_IN_GLIBC(dup);
AS_IN_GLIBC(dup2);
AS_IN_GLIBC(fchdir);
AS_IN_GLIBC(fchmod);
AS_IN_GLIBC(fdopendir);
AS_IN_GLIBC(ftruncate);
AS_IN_GLIBC(getcwd);
AS_IN_GLIBC(isatty);
AS_IN_GLIBC(link);
AS_IN_GLIBC(lseek);
AS_IN_GLIBC(madvise);
AS_IN_GLIBC(mkdir);
AS_IN_GLIBC(mprotect);
AS_IN_GLIBC(munmap);
AS_IN_GLIBC(opendir);
AS_IN_GLIBC(pipe);
AS_IN_GLIBC(poll);
AS_IN_GLIBC(pread);
AS_IN_GLIBC(pwrite);
AS_IN_GLIBC(realpath);
AS_IN_GLIBC(rename);
AS_IN_GLIBC(rmdir);
AS_IN_GLIBC(socket);
AS_IN_GLIBC(umask);
AS_IN_GLIBC(unlink);
AS_IN_GLIBC(writev);

STAND_IN(ssize_t, read, int fd, void *bytes, size_t size)
{
    return darwin_result(read(fd, bytes, size));
}

STAND_IN(ssize_t, write, int fd, const void *bytes, size_t size)
{
    return darwin_result(write(fd, bytes, size));
}

STAND_IN(long, flock, int fd, int operation)
{
    return darwin_result(flock(fd, operation));
}

/* Only for local sockets, whose address begins with a length and a family of one byte each. */
STAND_IN(long, connect, int fd, const char *address)
{
    struct sockaddr_un own = {.sun_family = (unsigned char)address[1]};
    strncpy(own.sun_path, address + 2, sizeof own.sun_path - 1);
    return darwin_result(connect(fd, (struct sockaddr *)&own, sizeof own));
}

STAND_IN(ssize_t, recv, int fd, void *bytes, size_t size, int flags)
{
    return darwin_result(recv(fd, bytes, size, flags & 0x40 ? MSG_WAITALL : 0));
}

/* There are no walls to pass. */
STAND_IN(int64_t, sandbox_extension_consume, const char *token)
{
    return *token == '/' ? 1 : -1;
}

static int folder_of(int fd)
{
    return fd == -2 ? AT_FDCWD : fd;
}

static int open_in(int folder, const char *path, int darwins, long mode)
{
    static const int flags[][2] = {{DARWIN_NONBLOCK, O_NONBLOCK},
                                   {0x8, O_APPEND},
                                   {0x100, O_NOFOLLOW},
                                   {0x200, O_CREAT},
                                   {0x400, O_TRUNC},
                                   {0x800, O_EXCL},
                                   {0x20000, O_NOCTTY},
                                   {0x100000, O_DIRECTORY},
                                   {0x1000000, O_CLOEXEC}};
    int own = darwins & O_ACCMODE;
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        own |= darwins & flags[i][0] ? flags[i][1] : 0;
    return (int)darwin_result(openat(folder, path, own, (mode_t)mode));
}

STAND_IN(int, open, const char *path, int flags, ON_THE_STACK, long mode)
{
    return open_in(AT_FDCWD, path, flags, mode);
}

/* The flags are its last argument in a register. */
STAND_IN(int, openat, int folder, const char *path, ON_THE_STACK, long mode)
{
    return open_in(folder_of(folder), path, (int)x2, mode);
}

STAND_IN(long, unlinkat, int folder, const char *path, int flags)
{
    return darwin_result(unlinkat(folder_of(folder), path, flags ? AT_REMOVEDIR : 0));
}

STAND_IN(long, renamex_np, const char *from, const char *to)
{
    return darwin_result(renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE));
}

static int path_of(int fd, char *path)
{
    char entry[64];
    snprintf(entry, sizeof entry, "/proc/self/fd/%d", fd);
    ssize_t size = readlink(entry, path, DARWIN_PATH_MAX - 1);
    path[size < 0 ? 0 : size] = '\0';
    return size < 0 ? -1 : 0;
}

STAND_IN(long, fcntl, int fd, int command, ON_THE_STACK, void *argument)
{
    enum {
        PREALLOCATE = 42,
        GETPATH = 50,
        DUPFD_CLOEXEC = 67,
        SETNOSIGPIPE = 73,
        GETNOSIGPIPE = 74
    };
    switch (command) {
    case F_GETFD:
    case F_SETFD:
        return fcntl(fd, command, argument);
    case F_GETFL:
        return fcntl(fd, command) & O_NONBLOCK ? DARWIN_NONBLOCK : 0;
    case F_SETFL:
        return fcntl(fd, command, (uintptr_t)argument & DARWIN_NONBLOCK ? O_NONBLOCK : 0);
    case PREALLOCATE:
        return darwin_result(fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, ((off_t *)argument)[2]));
    case GETPATH:
        return path_of(fd, argument);
    case DUPFD_CLOEXEC:
        return fcntl(fd, F_DUPFD_CLOEXEC, argument);
    case SETNOSIGPIPE:
    case GETNOSIGPIPE:
        return 0; /* Rust ignores SIGPIPE */
    default:
        libsystem_lacks("this command of fcntl");
    }
}

STAND_IN(int, ioctl, int fd, unsigned long request, ON_THE_STACK, void *argument)
{
    if (request != 0x20006601 && request != 0x8004667e)
        libsystem_lacks("this request of ioctl");
    return ioctl(fd, request == 0x20006601 ? FIOCLEX : FIONBIO, argument);
}

struct darwin_stat {
    int32_t device;
    uint16_t mode, links;
    uint64_t inode;
    uint32_t user, group;
    int32_t special_device;
    struct timespec read, written, changed, born;
    int64_t size, blocks;
    int32_t block_size, rest[7];
};

static long stat_in(int folder, const char *path, int flags, struct darwin_stat *status)
{
    struct stat own;
    if (fstatat(folder, path, &own, flags) != 0)
        return darwin_result(-1);
    *status = (struct darwin_stat){.device = (int32_t)own.st_dev,
                                   .mode = (uint16_t)own.st_mode,
                                   .links = (uint16_t)own.st_nlink,
                                   .inode = own.st_ino,
                                   .user = own.st_uid,
                                   .group = own.st_gid,
                                   .written = own.st_mtim,
                                   .size = own.st_size,
                                   .blocks = own.st_blocks};
    return 0;
}

STAND_IN(long, stat, const char *path, struct darwin_stat *status)
{
    return stat_in(AT_FDCWD, path, 0, status);
}

STAND_IN(long, lstat, const char *path, struct darwin_stat *status)
{
    return stat_in(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, status);
}

STAND_IN(long, fstat, int fd, struct darwin_stat *status)
{
    return stat_in(fd, "", AT_EMPTY_PATH, status);
}

struct darwin_entry {
    uint64_t inode, position;
    uint16_t size, name_length;
    uint8_t type;
    char name[DARWIN_PATH_MAX];
};

STAND_IN(int, readdir_r, DIR *folder, struct darwin_entry *entry, struct darwin_entry **result)
{
    const struct dirent *own = readdir(folder);
    *result = own ? entry : NULL;
    if (own) {
        *entry = (struct darwin_entry){.inode = own->d_ino, .type = own->d_type};
        entry->name_length = (uint16_t)(stpcpy(entry->name, own->d_name) - entry->name);
    }
    return 0;
}

STAND_IN(void *, mmap, void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    int own = flags & (MAP_SHARED | MAP_PRIVATE | MAP_FIXED);
    return mmap(address, size, protection, flags & 0x1000 ? own | MAP_ANONYMOUS : own, fd, offset);
}
