/* Making a stopped call in its caller's place. Each returns its result, or -1 with errno set. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_PROXY_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_PROXY_H

#include "launch/sandbox/platform/linux/stop.h"

/* Whether proxy_call() can make it, on PATH. */
bool proxy_can_call(const struct stop *stop, const char *path);

/* On the paths of ANSWER. */
long proxy_call(const struct stop *stop, struct answer answer, mode_t caller_umask);

/* getdents64() on the real FOLDER, as the view has it. */
long proxy_list(const struct stop *stop, const char *folder);

#endif
