/* The watch on Linux: answering the calls that the seccomp filter stops. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_WATCH_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_WATCH_H

#include "launch/sandbox/platform/linux/new_folders.h"
#include "launch/sandbox/platform/linux/overlays.h"
#include "launch/sandbox/sandbox.h"

struct watch {
    struct mounts mounts; /* the machine's own */
    struct overlays overlays;
    struct map own_sockets; /* by inode: those that the command has bound to any free port */
    struct new_folders new_folders;
};

/* Begin to answer at LISTENER. */
void watch_start(struct sandbox *sandbox, int listener);

#endif
