/* Another preload that puts getenv and the writes under one lock. */
#ifndef ENVRACE_ANALYSIS_HOSTS_WRAPPER_H
#define ENVRACE_ANALYSIS_HOSTS_WRAPPER_H

#include "analysis/model/model.h"

static inline bool wrapper_locks_writes(const struct image *image)
{
    return image->host & HOST_WRAPPER_LOCKS && !(image->host & HOST_WRAPPER_LAPSES);
}

/* libc's own reads do not pass through it, and nor do walks and children. */
static inline bool wrapper_locks_access(const struct access *access)
{
    return wrapper_locks_writes(access->thread->image) &&
           (op_writes_variable(access->op) ||
            (access->op == OP_GETENV && !(access->flags & ACCESS_IN_LIBC)));
}

#endif
