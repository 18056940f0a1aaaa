/* The calls that change the working folder or the umask, and those that only look at files. */
#include "runtime/hooks/files.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "runtime/hooks/file_changes.h"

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

bool socket_path(char path[sizeof(struct sockaddr_un)], const struct sockaddr *address,
                 socklen_t size)
{
    struct sockaddr_un local = {0};
    if (size <= offsetof(struct sockaddr_un, sun_path) ||
        !platform_peek(&local, (uintptr_t)address, size < sizeof local ? size : sizeof local))
        return false;
    memcpy(path, local.sun_path, sizeof local.sun_path);
    path[sizeof local.sun_path] = '\0';
    return local.sun_family == AF_UNIX && *path;
}

typedef int entry_filter(const struct dirent *);
typedef int entry_order(const struct dirent **, const struct dirent **);

INTERPOSE_LOOKING(DIR *, ADOPT_PATH, NULL, opendir, RELATIVE(path), LOOK(ASK_FOLLOW), (path),
                  const char *path)
INTERPOSE_LOOK(int, scandir, RELATIVE(path), LOOK(ASK_FOLLOW), (path, entries, filter, order),
               const char *path, struct dirent ***entries, entry_filter *filter, entry_order *order)

INTERPOSE_READDIR(struct dirent, readdir)

INTERPOSE_FILE_CALL(char *, getcwd, USES_FOLDER, (path, size), char *path, size_t size)
INTERPOSE_LOOKING(char *, 0, NULL, realpath, RELATIVE(path), LOOK(ASK_FOLLOW), (path, resolved),
                  const char *path, char *resolved)
INTERPOSE_LOOK(int, stat, RELATIVE(path), LOOK(ASK_FOLLOW), (path, status), const char *path,
               struct stat *status)
INTERPOSE_LOOK(int, lstat, RELATIVE(path), LOOK(0), (path, status), const char *path,
               struct stat *status)
INTERPOSE_LOOK(int, fstatat, AT(base, path), LOOK_AT(base, flags), (base, path, status, flags),
               int base, const char *path, struct stat *status, int flags)
INTERPOSE_LOOK(int, statvfs, RELATIVE(path), LOOK(ASK_FOLLOW), (path, status), const char *path,
               struct statvfs *status)
INTERPOSE_LOOK(int, access, RELATIVE(path), LOOK(ASK_FOLLOW), (path, mode), const char *path,
               int mode)
INTERPOSE_LOOK(int, faccessat, AT(base, path), LOOK_AT(base, flags), (base, path, mode, flags),
               int base, const char *path, int mode, int flags)
INTERPOSE_LOOK(ssize_t, readlink, RELATIVE(path), LOOK(0), (path, target, size), const char *path,
               char *target, size_t size)
INTERPOSE_LOOK(ssize_t, readlinkat, AT(base, path), LOOK_AT(base, AT_SYMLINK_NOFOLLOW),
               (base, path, target, size), int base, const char *path, char *target, size_t size)

INTERPOSE(int, connect, int fd, const struct sockaddr *address, socklen_t size)
{
    char path[sizeof(struct sockaddr_un)];
    RETURN_USING(socket_path(path, address, size) ? RELATIVE(path) : 0,
                 NEXT(connect)(fd, address, size));
}
