/* Where a path leads for a process of the rerun, whichever watch has stopped its call. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_TARGET_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_TARGET_H

#include <limits.h>

#include "launch/sandbox/guard.h"

enum location {
    LOCATION_REAL,
    LOCATION_LAYERED, /* on a file system that only the rerun has */
    LOCATION_NO_FILE  /* a pipe, a deleted file, a read-only mount, or the kernel's own */
};

struct target {
    char path[PATH_MAX]; /* absolute, with no link above its last name */
    enum location location;
};

/* Give CHANGE these paths; SOURCE is NULL for a call that has none. Its path stays NULL if it can
 * change no file. Returns 0, or the errno with which the call is to fail. */
int target_aim(struct change *change, const struct target *path, const struct target *source);

#endif
