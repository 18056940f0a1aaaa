/* Which TCP ports have a server, in the network that a process is in. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_PORTS_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_PORTS_H

#include <stdbool.h>
#include <sys/types.h>

bool port_is_served(pid_t process, unsigned port);

#endif
