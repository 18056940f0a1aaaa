/*
 * The folders that a rerun has made behind an overlay. No name in one stands for a real file, so a
 * call there can go on without a walk of its path. Most calls of most tests are in such folders.
 */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_NEW_FOLDERS_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_NEW_FOLDERS_H

#include "launch/sandbox/asker.h"
#include "launch/sandbox/platform/linux/mounts.h"

struct new_folders {
    struct map known; /* by device and inode */
    const struct mounts *machines;
};

/* As asker_find(), for a call that changes just that one name. */
int new_folders_find(struct new_folders *folders, struct sandbox *sandbox, struct asker asker,
                     struct asked_path path, struct target *target);

#endif
