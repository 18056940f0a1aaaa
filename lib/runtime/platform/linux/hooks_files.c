/* The calls on files that macOS lacks, and glibc's other names for the rest. */
#include <sched.h>
#include <sys/types.h>

#include "runtime/hooks/files.h"

#define NEXT_FILE_CALL NEXT_UNDECLARED

INTERPOSE(int, unshare, int flags)
{
    int result = NEXT(unshare)(flags);
    if (result == 0 && flags & (CLONE_FS | CLONE_NEWNS | CLONE_NEWUSER))
        files_unshared();
    return result;
}

INTERPOSE_FILE_CALL(char *, get_current_dir_name, USES_FOLDER, (), void)
INTERPOSE_FILE_CALL(int, statx, AT(base, path), (base, path, flags, mask, status), int base,
                    const char *path, int flags, unsigned mask, void *status)
INTERPOSE_FILE_CALL(int, statfs, RELATIVE(path), (path, status), const char *path, void *status)
INTERPOSE_FILE_CALL(int, euidaccess, RELATIVE(path), (path, mode), const char *path, int mode)
INTERPOSE_FILE_CALL(int, eaccess, RELATIVE(path), (path, mode), const char *path, int mode)
INTERPOSE_FILE_CALL(int, mkfifoat, AT(base, path) | USES_UMASK, (base, path, mode), int base,
                    const char *path, mode_t mode)
INTERPOSE_FILE_CALL(int, mknodat, AT(base, path) | USES_UMASK, (base, path, mode, device), int base,
                    const char *path, mode_t mode, dev_t device)
INTERPOSE_FILE_CALL(int, mkostemp, RELATIVE(path) | USES_UMASK, (path, flags), char *path,
                    int flags)
INTERPOSE_FILE_CALL(int, renameat2, AT(from_base, from) | AT(base, path),
                    (from_base, from, base, path, flags), int from_base, const char *from, int base,
                    const char *path, unsigned flags)

#ifdef __GLIBC__
INTERPOSE_FILE_CALL(char *, canonicalize_file_name, RELATIVE(path), (path), const char *path)

/* With 64-bit offsets. */
INTERPOSE_OPEN(open64, AT_FDCWD, (path, flags, mode), const char *path, int flags)
INTERPOSE_OPEN(openat64, base, (base, path, flags, mode), int base, const char *path, int flags)
INTERPOSE_FILE_CALL(int, creat64, RELATIVE(path) | USES_UMASK, (path, mode), const char *path,
                    mode_t mode)
INTERPOSE_FILE_CALL(void *, fopen64, RELATIVE(path) | use_of_mode(mode), (path, mode),
                    const char *path, const char *mode)
INTERPOSE_FILE_CALL(void *, freopen64, RELATIVE(path) | use_of_mode(mode), (path, mode, stream),
                    const char *path, const char *mode, void *stream)
INTERPOSE_FILE_CALL(int, scandir64, RELATIVE(path), (path, entries, filter, order),
                    const char *path, void *entries, platform_function filter,
                    platform_function order)
INTERPOSE_FILE_CALL(int, stat64, RELATIVE(path), (path, status), const char *path, void *status)
INTERPOSE_FILE_CALL(int, lstat64, RELATIVE(path), (path, status), const char *path, void *status)
INTERPOSE_FILE_CALL(int, fstatat64, AT(base, path), (base, path, status, flags), int base,
                    const char *path, void *status, int flags)
INTERPOSE_FILE_CALL(int, statfs64, RELATIVE(path), (path, status), const char *path, void *status)
INTERPOSE_FILE_CALL(int, statvfs64, RELATIVE(path), (path, status), const char *path, void *status)
INTERPOSE_FILE_CALL(int, mkstemp64, RELATIVE(path) | USES_UMASK, (path), char *path)
INTERPOSE_FILE_CALL(int, mkostemp64, RELATIVE(path) | USES_UMASK, (path, flags), char *path,
                    int flags)
INTERPOSE_FILE_CALL(int, truncate64, RELATIVE(path), (path, size), const char *path, int64_t size)

/* In programs built with _FORTIFY_SOURCE. */
INTERPOSE_FILE_CALL(int, __open_2, RELATIVE(path), (path, flags), const char *path, int flags)
INTERPOSE_FILE_CALL(int, __open64_2, RELATIVE(path), (path, flags), const char *path, int flags)
INTERPOSE_FILE_CALL(int, __openat_2, AT(base, path), (base, path, flags), int base,
                    const char *path, int flags)
INTERPOSE_FILE_CALL(int, __openat64_2, AT(base, path), (base, path, flags), int base,
                    const char *path, int flags)
INTERPOSE_FILE_CALL(char *, __getcwd_chk, USES_FOLDER, (path, size, room), char *path, size_t size,
                    size_t room)
INTERPOSE_FILE_CALL(char *, __realpath_chk, RELATIVE(path), (path, resolved, room),
                    const char *path, char *resolved, size_t room)
INTERPOSE_FILE_CALL(ssize_t, __readlink_chk, RELATIVE(path), (path, target, size, room),
                    const char *path, char *target, size_t size, size_t room)
INTERPOSE_FILE_CALL(ssize_t, __readlinkat_chk, AT(base, path), (base, path, target, size, room),
                    int base, const char *path, char *target, size_t size, size_t room)

/* In programs built against glibc 2.32 or older. */
INTERPOSE_FILE_CALL(int, __xstat, RELATIVE(path), (version, path, status), int version,
                    const char *path, void *status)
INTERPOSE_FILE_CALL(int, __xstat64, RELATIVE(path), (version, path, status), int version,
                    const char *path, void *status)
INTERPOSE_FILE_CALL(int, __lxstat, RELATIVE(path), (version, path, status), int version,
                    const char *path, void *status)
INTERPOSE_FILE_CALL(int, __lxstat64, RELATIVE(path), (version, path, status), int version,
                    const char *path, void *status)
INTERPOSE_FILE_CALL(int, __fxstatat, AT(base, path), (version, base, path, status, flags),
                    int version, int base, const char *path, void *status, int flags)
INTERPOSE_FILE_CALL(int, __fxstatat64, AT(base, path), (version, base, path, status, flags),
                    int version, int base, const char *path, void *status, int flags)

#if __SIZEOF_POINTER__ == 4
/* With 64-bit times. */
INTERPOSE_FILE_CALL(int, __stat64_time64, RELATIVE(path), (path, status), const char *path,
                    void *status)
INTERPOSE_FILE_CALL(int, __lstat64_time64, RELATIVE(path), (path, status), const char *path,
                    void *status)
INTERPOSE_FILE_CALL(int, __fstatat64_time64, AT(base, path), (base, path, status, flags), int base,
                    const char *path, void *status, int flags)
INTERPOSE_FILE_CALL(int, __utimes64, RELATIVE(path), (path, times), const char *path,
                    const void *times)
INTERPOSE_FILE_CALL(int, __utimensat64, AT(base, path), (base, path, times, flags), int base,
                    const char *path, const void *times, int flags)
#endif
#endif
