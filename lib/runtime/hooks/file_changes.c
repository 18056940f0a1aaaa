/* The calls that change a file. A use of the working folder or the umask is recorded as well. */
#include "runtime/hooks/file_changes.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>
#include <utime.h>

#define NEXT_FILE_CALL NEXT

enum {
    RANDOM_LETTERS = 6,
    NAME_TRIES = 100
};

/* ---- Opening ---- */

int flags_of_mode(const char *mode)
{
    if (!mode || !*mode)
        return O_RDONLY;
    int flags = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT : O_RDONLY;
    for (; *mode && *mode != ','; mode++)
        flags |= *mode == '+' ? O_RDWR : *mode == 'x' ? O_EXCL : 0;
    return flags;
}

INTERPOSE_OPEN(open, AT_FDCWD, (path, flags, mode), const char *path, int flags)
INTERPOSE_OPEN(openat, base, (base, path, flags, mode), int base, const char *path, int flags)
INTERPOSE_FOPEN(fopen, NULL, (path, mode), const char *path, const char *mode)
INTERPOSE_FOPEN(freopen, stream, (path, mode, stream), const char *path, const char *mode,
                FILE *stream)
INTERPOSE_CHANGE(creat, RELATIVE(path) | USES_UMASK,
                 change_by_open(AT_FDCWD, path, O_CREAT | O_TRUNC), (path, mode), const char *path,
                 mode_t mode)
INTERPOSE_CHANGE(truncate, RELATIVE(path), CHANGE(OPEN, ASK_FOLLOW, PATH), (path, size),
                 const char *path, off_t size)

/* ---- Temporary files ---- */

static int create_named(const char *path, int flags)
{
    bool is_folder = flags & O_DIRECTORY;
    flags = (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL;
    struct watched_call watched =
        is_folder ? FOLDER_AT(AT_FDCWD) : change_by_open(AT_FDCWD, path, flags);
    if (watch_begin(&watched)) {
        ADOPT_PATH;
        watched.result =
            is_folder ? NEXT(mkdir)(path, S_IRWXU) : NEXT(open)(path, flags, S_IRUSR | S_IWUSR);
    }
    watch_end(&watched);
    return watched.result;
}

int make_temporary(const struct caller *caller, char *path, int suffix_length, int flags)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    /* Apple's libc takes fewer than six X, and the others refuse that. */
    size_t end = strlen(path) - (size_t)suffix_length, count = 0;
    bool is_valid = suffix_length >= 0 && end <= strlen(path);
    while (is_valid && count < RANDOM_LETTERS && count < end && path[end - count - 1] == 'X')
        count++;
    if (!is_valid || (count < RANDOM_LETTERS && runtime.description.libc != LIBC_APPLE)) {
        errno = EINVAL;
        return -1;
    }
    unsigned used =
        PEEK(runtime.follows_files) ? files_using(caller, RELATIVE(path) | USES_UMASK) : 0;
    int result, tries = 0;
    do {
        uint64_t random[2];
        platform_random(random);
        random[0] ^= platform_now();
        for (size_t i = 1; i <= count; i++, random[0] /= sizeof letters - 1)
            path[end - i] = letters[random[0] % (sizeof letters - 1)];
        result = create_named(path, flags);
    } while (result < 0 && errno == EEXIST && ++tries < NAME_TRIES);
    files_used(used);
    return result;
}

INTERPOSE_MKSTEMP(mkstemp, 0, 0, (path), char *path)
INTERPOSE_MKSTEMP(mkostemp, 0, flags, (path, flags), char *path, int flags)
INTERPOSE_MKSTEMP(mkstemps, length, 0, (path, length), char *path, int length)
INTERPOSE_MKSTEMP(mkostemps, length, flags, (path, length, flags), char *path, int length,
                  int flags)

INTERPOSE(char *, mkdtemp, char *path)
{
    if (watch_is_on())
        return make_temporary(&CALLER, path, 0, O_DIRECTORY) == 0 ? path : NULL;
    RETURN_USING(RELATIVE(path) | USES_UMASK, NEXT(mkdtemp)(path));
}

/* ---- Creating ---- */

INTERPOSE_CHANGE(mkdir, RELATIVE(path) | USES_UMASK, FOLDER_AT(AT_FDCWD), (path, mode),
                 const char *path, mode_t mode)
INTERPOSE_CHANGE(mkdirat, AT(base, path) | USES_UMASK, FOLDER_AT(base), (base, path, mode),
                 int base, const char *path, mode_t mode)
INTERPOSE_CHANGE(mkfifo, RELATIVE(path) | USES_UMASK, CHANGE(CREATE, 0, PATH), (path, mode),
                 const char *path, mode_t mode)
INTERPOSE_CHANGE(mknod, RELATIVE(path) | USES_UMASK, CHANGE(CREATE, 0, PATH), (path, mode, device),
                 const char *path, mode_t mode, dev_t device)
INTERPOSE_CHANGE(symlink, RELATIVE(path), CHANGE(CREATE, 0, PATH), (target, path),
                 const char *target, const char *path)
INTERPOSE_CHANGE(symlinkat, AT(base, path), CHANGE(CREATE, 0, PATH_AT(base)), (target, base, path),
                 const char *target, int base, const char *path)

/* The name stays as it was given, since the socket tells it to its peers and has little room. */
INTERPOSE(int, bind, int fd, const struct sockaddr *address, socklen_t size)
{
    char path[sizeof(struct sockaddr_un)];
    RETURN_CHANGING(socket_path(path, address, size) ? RELATIVE(path) | USES_UMASK : 0,
                    socket_path(path, address, size), CHANGE(CREATE, 0, PATH, .mode = S_IFSOCK), 0,
                    NEXT(bind)(fd, address, size), watched.result);
}

/* ---- Linking, renaming and removing ---- */

INTERPOSE_MOVE(link, RELATIVE(from) | RELATIVE(path),
               CHANGE(LINK, runtime.description.libc == LIBC_APPLE ? ASK_FOLLOW : 0, PATH, SOURCE),
               (from, path), const char *from, const char *path)
INTERPOSE_MOVE(linkat, AT(from_base, from) | AT(base, path),
               CHANGE(LINK, flags &AT_SYMLINK_FOLLOW ? ASK_FOLLOW : 0, PATH_AT(base),
                      SOURCE_AT(from_base)),
               (from_base, from, base, path, flags), int from_base, const char *from, int base,
               const char *path, int flags)
INTERPOSE_MOVE(rename, RELATIVE(from) | RELATIVE(path), CHANGE(RENAME, 0, PATH, SOURCE),
               (from, path), const char *from, const char *path)
INTERPOSE_MOVE(renameat, AT(from_base, from) | AT(base, path),
               CHANGE(RENAME, 0, PATH_AT(base), SOURCE_AT(from_base)),
               (from_base, from, base, path), int from_base, const char *from, int base,
               const char *path)
INTERPOSE_CHANGE(unlink, RELATIVE(path), CHANGE(UNLINK, 0, PATH), (path), const char *path)
INTERPOSE_CHANGE(unlinkat, AT(base, path),
                 flags &AT_REMOVEDIR ? CHANGE(RMDIR, 0, PATH_AT(base))
                                     : CHANGE(UNLINK, 0, PATH_AT(base)),
                 (base, path, flags), int base, const char *path, int flags)
INTERPOSE_CHANGE(rmdir, RELATIVE(path), CHANGE(RMDIR, 0, PATH), (path), const char *path)
INTERPOSE_CHANGE(remove, RELATIVE(path), CHANGE(UNLINK, ASK_ANY_TYPE, PATH), (path),
                 const char *path)

/* ---- Modes, owners and times ---- */

INTERPOSE_CHANGE(chmod, RELATIVE(path), CHANGE(MODE, ASK_FOLLOW, PATH, .mode = mode), (path, mode),
                 const char *path, mode_t mode)
INTERPOSE_CHANGE(lchmod, RELATIVE(path), CHANGE(MODE, 0, PATH, .mode = mode), (path, mode),
                 const char *path, mode_t mode)
INTERPOSE_CHANGE(fchmodat, AT(base, path),
                 CHANGE(MODE, follow_unless(flags &AT_SYMLINK_NOFOLLOW), PATH_AT(base),
                        .mode = mode),
                 (base, path, mode, flags), int base, const char *path, mode_t mode, int flags)
INTERPOSE_FD_CHANGE(fchmod, CHANGE(MODE, 0, DESCRIPTOR(fd), .mode = mode), (fd, mode), int fd,
                    mode_t mode)

INTERPOSE_CHANGE(chown, RELATIVE(path), ATTRIBUTES(ASK_FOLLOW), (path, user, group),
                 const char *path, uid_t user, gid_t group)
INTERPOSE_CHANGE(lchown, RELATIVE(path), ATTRIBUTES(0), (path, user, group), const char *path,
                 uid_t user, gid_t group)
INTERPOSE_CHANGE(fchownat, AT(base, path), ATTRIBUTES_AT(base, flags),
                 (base, path, user, group, flags), int base, const char *path, uid_t user,
                 gid_t group, int flags)
INTERPOSE_FD_CHANGE(fchown, ATTRIBUTES_OF(fd), (fd, user, group), int fd, uid_t user, gid_t group)

INTERPOSE_CHANGE(utime, RELATIVE(path), ATTRIBUTES(ASK_FOLLOW), (path, times), const char *path,
                 const struct utimbuf *times)
INTERPOSE_CHANGE(utimes, RELATIVE(path), ATTRIBUTES(ASK_FOLLOW), (path, times), const char *path,
                 const struct timeval *times)
INTERPOSE_CHANGE(lutimes, RELATIVE(path), ATTRIBUTES(0), (path, times), const char *path,
                 const struct timeval *times)
INTERPOSE_CHANGE(utimensat, AT(base, path), ATTRIBUTES_AT(base, flags), (base, path, times, flags),
                 int base, const char *path, const struct timespec *times, int flags)
INTERPOSE_FD_CHANGE(futimes, ATTRIBUTES_OF(fd), (fd, times), int fd, const struct timeval *times)
INTERPOSE_FD_CHANGE(futimens, ATTRIBUTES_OF(fd), (fd, times), int fd, const struct timespec *times)
