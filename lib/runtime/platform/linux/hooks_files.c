/* The calls on files that macOS lacks, and glibc's other names for the rest. */
#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <sys/types.h>

#include "runtime/hooks/file_changes.h"

#define NEXT_FILE_CALL NEXT_UNDECLARED

/* From <linux/fs.h>, which a musl toolchain may lack. */
enum {
    RENAME_KEEPS_TARGET = 1 << 0,
    RENAME_SWAPS = 1 << 1
};

INTERPOSE(int, unshare, int flags)
{
    int result = NEXT(unshare)(flags);
    if (result == 0 && flags & (CLONE_FS | CLONE_NEWNS | CLONE_NEWUSER))
        files_unshared();
    return result;
}

INTERPOSE_FILE_CALL(char *, get_current_dir_name, USES_FOLDER, (), void)
INTERPOSE_LOOK(int, statx, AT(base, path), LOOK_AT(base, flags), (base, path, flags, mask, status),
               int base, const char *path, int flags, unsigned mask, void *status)
INTERPOSE_LOOK(int, statfs, RELATIVE(path), LOOK(ASK_FOLLOW), (path, status), const char *path,
               void *status)
INTERPOSE_LOOK(int, euidaccess, RELATIVE(path), LOOK(ASK_FOLLOW), (path, mode), const char *path,
               int mode)
INTERPOSE_LOOK(int, eaccess, RELATIVE(path), LOOK(ASK_FOLLOW), (path, mode), const char *path,
               int mode)

INTERPOSE_CHANGE(mkfifoat, AT(base, path) | USES_UMASK, CHANGE(CREATE, 0, PATH_AT(base)),
                 (base, path, mode), int base, const char *path, mode_t mode)
INTERPOSE_CHANGE(mknodat, AT(base, path) | USES_UMASK, CHANGE(CREATE, 0, PATH_AT(base)),
                 (base, path, mode, device), int base, const char *path, mode_t mode, dev_t device)
INTERPOSE_MOVE(renameat2, AT(from_base, from) | AT(base, path),
               change_by_rename(from_base, from, base, path, flags &RENAME_SWAPS,
                                flags &RENAME_KEEPS_TARGET),
               (from_base, from, base, path, flags), int from_base, const char *from, int base,
               const char *path, unsigned flags)
INTERPOSE_CHANGE(futimesat, AT(base, path), ATTRIBUTES_AT(base, 0), (base, path, times), int base,
                 const char *path, const void *times)
INTERPOSE_CHANGE(setxattr, RELATIVE(path), ATTRIBUTES(ASK_FOLLOW), (path, name, value, size, flags),
                 const char *path, const char *name, const void *value, size_t size, int flags)
INTERPOSE_CHANGE(lsetxattr, RELATIVE(path), ATTRIBUTES(0), (path, name, value, size, flags),
                 const char *path, const char *name, const void *value, size_t size, int flags)
INTERPOSE_FD_CHANGE(fsetxattr, ATTRIBUTES_OF(fd), (fd, name, value, size, flags), int fd,
                    const char *name, const void *value, size_t size, int flags)
INTERPOSE_CHANGE(removexattr, RELATIVE(path), ATTRIBUTES(ASK_FOLLOW), (path, name),
                 const char *path, const char *name)
INTERPOSE_CHANGE(lremovexattr, RELATIVE(path), ATTRIBUTES(0), (path, name), const char *path,
                 const char *name)
INTERPOSE_FD_CHANGE(fremovexattr, ATTRIBUTES_OF(fd), (fd, name), int fd, const char *name)

#ifdef __GLIBC__
INTERPOSE_LOOKING(char *, canonicalize_file_name, 0, NULL, RELATIVE(path), LOOK(ASK_FOLLOW), (path),
                  const char *path)

/* With 64-bit offsets. */
INTERPOSE_OPEN(open64, AT_FDCWD, (path, flags, mode), const char *path, int flags)
INTERPOSE_OPEN(openat64, base, (base, path, flags, mode), int base, const char *path, int flags)
INTERPOSE_CHANGE(creat64, RELATIVE(path) | USES_UMASK,
                 change_by_open(AT_FDCWD, path, O_CREAT | O_TRUNC), (path, mode), const char *path,
                 mode_t mode)
INTERPOSE_FOPEN(fopen64, NULL, (path, mode), const char *path, const char *mode)
INTERPOSE_FOPEN(freopen64, stream, (path, mode, stream), const char *path, const char *mode,
                FILE *stream)
INTERPOSE_READDIR(struct dirent64 *, readdir64)
INTERPOSE_LOOK(int, scandir64, RELATIVE(path), LOOK(ASK_FOLLOW), (path, entries, filter, order),
               const char *path, void *entries, platform_function filter, platform_function order)
INTERPOSE_LOOK(int, stat64, RELATIVE(path), LOOK(ASK_FOLLOW), (path, status), const char *path,
               void *status)
INTERPOSE_LOOK(int, lstat64, RELATIVE(path), LOOK(0), (path, status), const char *path,
               void *status)
INTERPOSE_LOOK(int, fstatat64, AT(base, path), LOOK_AT(base, flags), (base, path, status, flags),
               int base, const char *path, void *status, int flags)
INTERPOSE_LOOK(int, statfs64, RELATIVE(path), LOOK(ASK_FOLLOW), (path, status), const char *path,
               void *status)
INTERPOSE_LOOK(int, statvfs64, RELATIVE(path), LOOK(ASK_FOLLOW), (path, status), const char *path,
               void *status)
INTERPOSE_MKSTEMP(mkstemp64, 0, O_LARGEFILE, (path), char *path)
INTERPOSE_MKSTEMP(mkostemp64, 0, flags | O_LARGEFILE, (path, flags), char *path, int flags)
INTERPOSE_MKSTEMP(mkstemps64, length, O_LARGEFILE, (path, length), char *path, int length)
INTERPOSE_MKSTEMP(mkostemps64, length, flags | O_LARGEFILE, (path, length, flags), char *path,
                  int length, int flags)
INTERPOSE_CHANGE(truncate64, RELATIVE(path), CHANGE(OPEN, ASK_FOLLOW, PATH), (path, size),
                 const char *path, int64_t size)

/* In programs built with _FORTIFY_SOURCE. */
#define INTERPOSE_OPEN_2(name, base, arguments, ...)                                               \
    INTERPOSE(int, name, __VA_ARGS__)                                                              \
    {                                                                                              \
        RETURN_OPENING(AT(base, path), base, flags, NEXT_FILE_CALL(name) arguments, -1);           \
    }

INTERPOSE_OPEN_2(__open_2, AT_FDCWD, (path, flags), const char *path, int flags)
INTERPOSE_OPEN_2(__open64_2, AT_FDCWD, (path, flags), const char *path, int flags)
INTERPOSE_OPEN_2(__openat_2, base, (base, path, flags), int base, const char *path, int flags)
INTERPOSE_OPEN_2(__openat64_2, base, (base, path, flags), int base, const char *path, int flags)
INTERPOSE_FILE_CALL(char *, __getcwd_chk, USES_FOLDER, (path, size, room), char *path, size_t size,
                    size_t room)
INTERPOSE_LOOKING(char *, __realpath_chk, 0, NULL, RELATIVE(path), LOOK(ASK_FOLLOW),
                  (path, resolved, room), const char *path, char *resolved, size_t room)
INTERPOSE_LOOK(ssize_t, __readlink_chk, RELATIVE(path), LOOK(0), (path, target, size, room),
               const char *path, char *target, size_t size, size_t room)
INTERPOSE_LOOK(ssize_t, __readlinkat_chk, AT(base, path), LOOK_AT(base, AT_SYMLINK_NOFOLLOW),
               (base, path, target, size, room), int base, const char *path, char *target,
               size_t size, size_t room)

/* In programs built against glibc 2.32 or older. */
INTERPOSE_LOOK(int, __xstat, RELATIVE(path), LOOK(ASK_FOLLOW), (version, path, status), int version,
               const char *path, void *status)
INTERPOSE_LOOK(int, __xstat64, RELATIVE(path), LOOK(ASK_FOLLOW), (version, path, status),
               int version, const char *path, void *status)
INTERPOSE_LOOK(int, __lxstat, RELATIVE(path), LOOK(0), (version, path, status), int version,
               const char *path, void *status)
INTERPOSE_LOOK(int, __lxstat64, RELATIVE(path), LOOK(0), (version, path, status), int version,
               const char *path, void *status)
INTERPOSE_LOOK(int, __fxstatat, AT(base, path), LOOK_AT(base, flags),
               (version, base, path, status, flags), int version, int base, const char *path,
               void *status, int flags)
INTERPOSE_LOOK(int, __fxstatat64, AT(base, path), LOOK_AT(base, flags),
               (version, base, path, status, flags), int version, int base, const char *path,
               void *status, int flags)

#if __SIZEOF_POINTER__ == 4
/* With 64-bit times. */
INTERPOSE_LOOK(int, __stat64_time64, RELATIVE(path), LOOK(ASK_FOLLOW), (path, status),
               const char *path, void *status)
INTERPOSE_LOOK(int, __lstat64_time64, RELATIVE(path), LOOK(0), (path, status), const char *path,
               void *status)
INTERPOSE_LOOK(int, __fstatat64_time64, AT(base, path), LOOK_AT(base, flags),
               (base, path, status, flags), int base, const char *path, void *status, int flags)
INTERPOSE_CHANGE(__utimes64, RELATIVE(path), ATTRIBUTES(ASK_FOLLOW), (path, times),
                 const char *path, const void *times)
INTERPOSE_CHANGE(__utimensat64, AT(base, path), ATTRIBUTES_AT(base, flags),
                 (base, path, times, flags), int base, const char *path, const void *times,
                 int flags)
INTERPOSE_FD_CHANGE(__futimens64, ATTRIBUTES_OF(fd), (fd, times), int fd, const void *times)
#endif
#endif
