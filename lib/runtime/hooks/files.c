/* The calls that depend on the working folder or the umask, and those that change them. */
#include "runtime/hooks/files.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#define NEXT_FILE_CALL NEXT

INTERPOSE(int, chdir, const char *path)
{
    struct access access;
    files_begin_chdir(&access, &CALLER, path);
    int result = NEXT(chdir)(path);
    files_end_chdir(&access, path, result == 0);
    return result;
}

INTERPOSE(int, fchdir, int fd)
{
    struct access access;
    files_begin_chdir(&access, &CALLER, NULL);
    int result = NEXT(fchdir)(fd);
    files_end_chdir(&access, NULL, result == 0);
    return result;
}

INTERPOSE(mode_t, umask, mode_t mask)
{
    struct access access;
    files_begin_umask(&access, &CALLER);
    mode_t old = NEXT(umask)(mask);
    files_end_umask(&access, mask);
    return old;
}

/* FOR_A_FILE is added if ADDRESS names a local socket in the file system. */
static unsigned use_of_address(const struct sockaddr *address, socklen_t size, unsigned for_a_file)
{
    struct sockaddr_un local;
    size_t needed = offsetof(struct sockaddr_un, sun_path) + 1;
    if (size < needed || !platform_peek(&local, (uintptr_t)address, needed) ||
        local.sun_family != AF_UNIX || !local.sun_path[0])
        return 0;
    return RELATIVE(local.sun_path) | for_a_file;
}

typedef int entry_filter(const struct dirent *);
typedef int entry_order(const struct dirent **, const struct dirent **);

INTERPOSE_OPEN(open, AT_FDCWD, (path, flags, mode), const char *path, int flags)
INTERPOSE_OPEN(openat, base, (base, path, flags, mode), int base, const char *path, int flags)
INTERPOSE_FILE_CALL(int, creat, RELATIVE(path) | USES_UMASK, (path, mode), const char *path,
                    mode_t mode)
INTERPOSE_FILE_CALL(FILE *, fopen, RELATIVE(path) | use_of_mode(mode), (path, mode),
                    const char *path, const char *mode)
INTERPOSE_FILE_CALL(FILE *, freopen, RELATIVE(path) | use_of_mode(mode), (path, mode, stream),
                    const char *path, const char *mode, FILE *stream)
INTERPOSE_FILE_CALL(DIR *, opendir, RELATIVE(path), (path), const char *path)
INTERPOSE_FILE_CALL(int, scandir, RELATIVE(path), (path, entries, filter, order), const char *path,
                    struct dirent ***entries, entry_filter *filter, entry_order *order)

INTERPOSE_FILE_CALL(char *, getcwd, USES_FOLDER, (path, size), char *path, size_t size)
INTERPOSE_FILE_CALL(char *, realpath, RELATIVE(path), (path, resolved), const char *path,
                    char *resolved)
INTERPOSE_FILE_CALL(int, stat, RELATIVE(path), (path, status), const char *path,
                    struct stat *status)
INTERPOSE_FILE_CALL(int, lstat, RELATIVE(path), (path, status), const char *path,
                    struct stat *status)
INTERPOSE_FILE_CALL(int, fstatat, AT(base, path), (base, path, status, flags), int base,
                    const char *path, struct stat *status, int flags)
INTERPOSE_FILE_CALL(int, statvfs, RELATIVE(path), (path, status), const char *path,
                    struct statvfs *status)
INTERPOSE_FILE_CALL(int, access, RELATIVE(path), (path, mode), const char *path, int mode)
INTERPOSE_FILE_CALL(int, faccessat, AT(base, path), (base, path, mode, flags), int base,
                    const char *path, int mode, int flags)
INTERPOSE_FILE_CALL(ssize_t, readlink, RELATIVE(path), (path, target, size), const char *path,
                    char *target, size_t size)
INTERPOSE_FILE_CALL(ssize_t, readlinkat, AT(base, path), (base, path, target, size), int base,
                    const char *path, char *target, size_t size)

INTERPOSE_FILE_CALL(int, mkdir, RELATIVE(path) | USES_UMASK, (path, mode), const char *path,
                    mode_t mode)
INTERPOSE_FILE_CALL(int, mkdirat, AT(base, path) | USES_UMASK, (base, path, mode), int base,
                    const char *path, mode_t mode)
INTERPOSE_FILE_CALL(int, mkfifo, RELATIVE(path) | USES_UMASK, (path, mode), const char *path,
                    mode_t mode)
INTERPOSE_FILE_CALL(int, mknod, RELATIVE(path) | USES_UMASK, (path, mode, device), const char *path,
                    mode_t mode, dev_t device)
INTERPOSE_FILE_CALL(int, mkstemp, RELATIVE(path) | USES_UMASK, (path), char *path)
INTERPOSE_FILE_CALL(char *, mkdtemp, RELATIVE(path) | USES_UMASK, (path), char *path)
INTERPOSE_FILE_CALL(int, link, RELATIVE(from) | RELATIVE(path), (from, path), const char *from,
                    const char *path)
INTERPOSE_FILE_CALL(int, linkat, AT(from_base, from) | AT(base, path),
                    (from_base, from, base, path, flags), int from_base, const char *from, int base,
                    const char *path, int flags)
INTERPOSE_FILE_CALL(int, symlink, RELATIVE(path), (target, path), const char *target,
                    const char *path)
INTERPOSE_FILE_CALL(int, symlinkat, AT(base, path), (target, base, path), const char *target,
                    int base, const char *path)

INTERPOSE_FILE_CALL(int, rename, RELATIVE(from) | RELATIVE(path), (from, path), const char *from,
                    const char *path)
INTERPOSE_FILE_CALL(int, renameat, AT(from_base, from) | AT(base, path),
                    (from_base, from, base, path), int from_base, const char *from, int base,
                    const char *path)
INTERPOSE_FILE_CALL(int, unlink, RELATIVE(path), (path), const char *path)
INTERPOSE_FILE_CALL(int, unlinkat, AT(base, path), (base, path, flags), int base, const char *path,
                    int flags)
INTERPOSE_FILE_CALL(int, rmdir, RELATIVE(path), (path), const char *path)
INTERPOSE_FILE_CALL(int, remove, RELATIVE(path), (path), const char *path)
INTERPOSE_FILE_CALL(int, chmod, RELATIVE(path), (path, mode), const char *path, mode_t mode)
INTERPOSE_FILE_CALL(int, fchmodat, AT(base, path), (base, path, mode, flags), int base,
                    const char *path, mode_t mode, int flags)
INTERPOSE_FILE_CALL(int, chown, RELATIVE(path), (path, user, group), const char *path, uid_t user,
                    gid_t group)
INTERPOSE_FILE_CALL(int, lchown, RELATIVE(path), (path, user, group), const char *path, uid_t user,
                    gid_t group)
INTERPOSE_FILE_CALL(int, fchownat, AT(base, path), (base, path, user, group, flags), int base,
                    const char *path, uid_t user, gid_t group, int flags)
INTERPOSE_FILE_CALL(int, truncate, RELATIVE(path), (path, size), const char *path, off_t size)
INTERPOSE_FILE_CALL(int, utimes, RELATIVE(path), (path, times), const char *path,
                    const struct timeval *times)
INTERPOSE_FILE_CALL(int, utimensat, AT(base, path), (base, path, times, flags), int base,
                    const char *path, const struct timespec *times, int flags)

INTERPOSE_FILE_CALL(int, bind, use_of_address(address, size, USES_UMASK), (fd, address, size),
                    int fd, const struct sockaddr *address, socklen_t size)
INTERPOSE_FILE_CALL(int, connect, use_of_address(address, size, 0), (fd, address, size), int fd,
                    const struct sockaddr *address, socklen_t size)
