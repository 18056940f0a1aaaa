/* The walls on Linux: namespaces, with overlays whose upper layers go when the last process does.
 */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_NAMESPACES_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_NAMESPACES_H

#include "launch/process_request.h"
#include "launch/sandbox/platform/linux/mounts.h"

/*
 * Move the calling process into them. LAYERS is an empty folder, which the caller's parent removes
 * in the end. After a failure the process is of no further use.
 */
bool namespaces_enter(const struct process_request *request, const struct mounts *mounts,
                      const char *layers, struct error *error);

#endif
