/* What a rerun's calls on sockets tell of the world that it needs. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_SOCKETS_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_SOCKETS_H

#include "launch/sandbox/platform/linux/stop.h"

/* Take note of STOP, a bind or a connect. False if the rerun must be cut short before it.
 * OWN_SOCKETS is the watch's, and is added to. */
bool sockets_admit(const struct stop *stop, struct map *own_sockets);

#endif
