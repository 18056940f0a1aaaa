/* The calls on paths that only macOS has. Rust's fs::copy makes the first. */
#include <stdio.h>
#include <sys/clonefile.h>
#include <sys/mount.h>

#include "runtime/hooks/files.h"

#define NEXT_FILE_CALL NEXT

INTERPOSE_FILE_CALL(int, fclonefileat, AT(base, path), (from, base, path, flags), int from,
                    int base, const char *path, uint32_t flags)
INTERPOSE_FILE_CALL(int, clonefile, RELATIVE(from) | RELATIVE(path), (from, path, flags),
                    const char *from, const char *path, uint32_t flags)
INTERPOSE_FILE_CALL(int, renamex_np, RELATIVE(from) | RELATIVE(path), (from, path, flags),
                    const char *from, const char *path, unsigned flags)
INTERPOSE_FILE_CALL(int, renameatx_np, AT(from_base, from) | AT(base, path),
                    (from_base, from, base, path, flags), int from_base, const char *from, int base,
                    const char *path, unsigned flags)
INTERPOSE_FILE_CALL(int, statfs, RELATIVE(path), (path, status), const char *path,
                    struct statfs *status)
