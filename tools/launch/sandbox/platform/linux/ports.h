/* Which TCP ports have a server. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_PORTS_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_PORTS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/base.h"

/* In the network that PROCESS is in. */
bool port_is_served(pid_t process, unsigned port);

/* In this process's network, by a socket whose inode is not a key of OWN. True if in doubt. */
bool port_is_served_by_others(unsigned port, const struct map *own);

#endif
