/* The mounts that this process sees. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_MOUNTS_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_MOUNTS_H

#include <sys/types.h>

#include "base/base.h"

struct mount_point {
    const char *path;
    dev_t device;
};

struct mounts {
    VEC(struct mount_point) all;
    bool are_sealed; /* the rerun sees them read-only, even where they are not */
    struct arena arena;
};

/* False with errno set. */
bool mounts_read(struct mounts *mounts);

bool mounts_lie_below(const struct mounts *mounts, const char *folder);
bool mounts_have_device(const struct mounts *mounts, dev_t device);

#endif
