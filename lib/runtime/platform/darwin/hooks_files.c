/* The calls on files that only macOS has, or has in another form. */
#include <dirent.h>
#include <stdio.h>
#include <sys/attr.h>
#include <sys/clonefile.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/hooks/file_changes.h"

#define NEXT_FILE_CALL NEXT

/* From <sys/xattr.h>, which a cross compiler may lack. */
enum {
    XATTR_STOPS_AT_LINK = 1
};
int setxattr(const char *, const char *, const void *, size_t, uint32_t, int);
int fsetxattr(int, const char *, const void *, size_t, uint32_t, int);
int removexattr(const char *, const char *, int);
int fremovexattr(int, const char *, int);

INTERPOSE_LOOK(int, statfs, RELATIVE(path), LOOK(ASK_FOLLOW), (path, status), const char *path,
               struct statfs *status)

INTERPOSE(int, readdir_r, DIR *listing, struct dirent *entry, struct dirent **next)
{
    int error;
    while (!(error = NEXT(readdir_r)(listing, entry, next)) && *next &&
           watch_hides(dirfd(listing), entry->d_name))
        continue;
    return error;
}

/* libc opens files by these, as for tmpfile(). The walls would refuse what is not asked about. The
 * function that the program called is the one to be recorded. */
int open_nocancel(const char *, int, ...) __asm__("_open$NOCANCEL");
int openat_nocancel(int, const char *, int, ...) __asm__("_openat$NOCANCEL");
INTERPOSE_OPEN_USING(0, open_nocancel, AT_FDCWD, (path, flags, mode), const char *path, int flags)
INTERPOSE_OPEN_USING(0, openat_nocancel, base, (base, path, flags, mode), int base,
                     const char *path, int flags)

/* Rust's fs::copy makes the first. */
INTERPOSE_CHANGE(fclonefileat, AT(base, path), CHANGE(CREATE, 0, PATH_AT(base)),
                 (from, base, path, flags), int from, int base, const char *path, uint32_t flags)
INTERPOSE_CHANGE(clonefile, RELATIVE(from) | RELATIVE(path), CHANGE(CREATE, 0, PATH),
                 (from, path, flags), const char *from, const char *path, uint32_t flags)
INTERPOSE_CHANGE(clonefileat, AT(from_base, from) | AT(base, path),
                 CHANGE(CREATE, 0, PATH_AT(base)), (from_base, from, base, path, flags),
                 int from_base, const char *from, int base, const char *path, uint32_t flags)

INTERPOSE_MOVE(renamex_np, RELATIVE(from) | RELATIVE(path),
               change_by_rename(AT_FDCWD, from, AT_FDCWD, path, flags &RENAME_SWAP,
                                flags &RENAME_EXCL),
               (from, path, flags), const char *from, const char *path, unsigned flags)
INTERPOSE_MOVE(renameatx_np, AT(from_base, from) | AT(base, path),
               change_by_rename(from_base, from, base, path, flags &RENAME_SWAP,
                                flags &RENAME_EXCL),
               (from_base, from, base, path, flags), int from_base, const char *from, int base,
               const char *path, unsigned flags)
INTERPOSE_MOVE(exchangedata, RELATIVE(from) | RELATIVE(path), CHANGE(EXCHANGE, 0, PATH, SOURCE),
               (from, path, flags), const char *from, const char *path, unsigned flags)

/* Rust's File::set_times makes the second. */
INTERPOSE_CHANGE(setattrlist, RELATIVE(path), ATTRIBUTES(follow_unless(flags &FSOPT_NOFOLLOW)),
                 (path, list, values, size, flags), const char *path, void *list, void *values,
                 size_t size, unsigned flags)
INTERPOSE_FD_CHANGE(fsetattrlist, ATTRIBUTES_OF(fd), (fd, list, values, size, flags), int fd,
                    void *list, void *values, size_t size, unsigned flags)
INTERPOSE_CHANGE(chflags, RELATIVE(path), ATTRIBUTES(ASK_FOLLOW), (path, flags), const char *path,
                 uint32_t flags)
INTERPOSE_FD_CHANGE(fchflags, ATTRIBUTES_OF(fd), (fd, flags), int fd, uint32_t flags)
INTERPOSE_CHANGE(setxattr, RELATIVE(path), ATTRIBUTES(follow_unless(flags &XATTR_STOPS_AT_LINK)),
                 (path, name, value, size, position, flags), const char *path, const char *name,
                 const void *value, size_t size, uint32_t position, int flags)
INTERPOSE_FD_CHANGE(fsetxattr, ATTRIBUTES_OF(fd), (fd, name, value, size, position, flags), int fd,
                    const char *name, const void *value, size_t size, uint32_t position, int flags)
INTERPOSE_CHANGE(removexattr, RELATIVE(path), ATTRIBUTES(follow_unless(flags &XATTR_STOPS_AT_LINK)),
                 (path, name, flags), const char *path, const char *name, int flags)
INTERPOSE_FD_CHANGE(fremovexattr, ATTRIBUTES_OF(fd), (fd, name, flags), int fd, const char *name,
                    int flags)
