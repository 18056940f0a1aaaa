/* What the hooks on calls that take a path share. */
#ifndef ENVRACE_RUNTIME_HOOKS_FILES_H
#define ENVRACE_RUNTIME_HOOKS_FILES_H

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "runtime/events/files.h"

/* What a hook's USES is made of. */
#define AT(base, path) files_use_of(base, path)
#define RELATIVE(path) files_use_of(AT_FDCWD, path)

/* The body of a hook that returns CALL. USES, a set of enum file_use, is evaluated only where
 * files are followed. */
#define RETURN_USING(uses, call)                                                                   \
    do {                                                                                           \
        if (LIKELY(!PEEK(runtime.follows_files)))                                                  \
            return call;                                                                           \
        unsigned pending = files_using(&CALLER, uses);                                             \
        __typeof__(call) result = call;                                                            \
        files_used(pending);                                                                       \
        return result;                                                                             \
    } while (0)

/* Each file that uses these defines NEXT_FILE_CALL as NEXT or the like. */
#define INTERPOSE_FILE_CALL(type, name, uses, arguments, ...)                                      \
    INTERPOSE(type, name, __VA_ARGS__)                                                             \
    {                                                                                              \
        RETURN_USING(uses, NEXT_FILE_CALL(name) arguments);                                        \
    }

/* False unless ADDRESS names a local socket in the file system. PATH gets that name. */
bool socket_path(char path[sizeof(struct sockaddr_un)], const struct sockaddr *address,
                 socklen_t size);

static inline unsigned use_of_flags(int flags)
{
#ifdef O_TMPFILE
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return USES_UMASK;
#endif
    return flags & O_CREAT ? USES_UMASK : 0;
}

/* For fopen's MODE. */
static inline unsigned use_of_mode(const char *mode)
{
    return mode && (*mode == 'w' || *mode == 'a') ? USES_UMASK : 0;
}

#endif
