/* Where a path leads for a process of the rerun, whichever watch has stopped its call. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_TARGET_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_TARGET_H

#include <limits.h>
#include <stdbool.h>

enum location {
    LOCATION_NO_FILE, /* a pipe, a deleted file, a read-only mount, or the kernel's own */
    LOCATION_REAL,
    LOCATION_LAYERED,   /* on a file system that only the rerun has */
    LOCATION_NEW_FOLDER /* and there in a folder that it has made; the path is left empty */
};

struct target {
    char path[PATH_MAX]; /* absolute, with no link above its last name */
    enum location location;
    bool is_diverted; /* the way there is the view's, so the caller's own text would miss it */
    bool is_itself;   /* PATH is the file, as for a descriptor or ".", and not a name of it */
    bool is_lost;   /* the way leads through both the view's links and the kernel's, as in /proc */
    bool is_folder; /* or the call must fail, since its text ends in a slash */
};

#endif
