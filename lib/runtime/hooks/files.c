/* The calls that change or use the working folder or the umask, but no file. */
#include "runtime/hooks/files.h"

#include <string.h>
#include <sys/stat.h>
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

INTERPOSE_FILE_CALL(char *, getcwd, USES_FOLDER, (path, size), char *path, size_t size)

INTERPOSE(int, connect, int fd, const struct sockaddr *address, socklen_t size)
{
    char path[sizeof(struct sockaddr_un)];
    RETURN_USING(USES_SERVER | (socket_path(path, address, size) ? RELATIVE(path) : 0),
                 NEXT(connect)(fd, address, size));
}
