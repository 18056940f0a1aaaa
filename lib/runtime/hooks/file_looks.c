/* The calls that only look at files. A use of the working folder is recorded. */
#include <dirent.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "runtime/hooks/file_changes.h"

#define NEXT_FILE_CALL NEXT

typedef int entry_filter(const struct dirent *);
typedef int entry_order(const struct dirent **, const struct dirent **);

INTERPOSE_LOOKING(DIR *, opendir, ADOPT_PATH, NULL, RELATIVE(path), LOOK(ASK_FOLLOW), (path),
                  const char *path)
INTERPOSE_LOOK(int, scandir, RELATIVE(path), LOOK(ASK_FOLLOW), (path, entries, filter, order),
               const char *path, struct dirent ***entries, entry_filter *filter, entry_order *order)

INTERPOSE_READDIR(struct dirent *, readdir)

INTERPOSE_LOOKING(char *, realpath, 0, NULL, RELATIVE(path), LOOK(ASK_FOLLOW), (path, resolved),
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
