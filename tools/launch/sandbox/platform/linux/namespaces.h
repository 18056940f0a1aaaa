/* The walls on Linux: namespaces, with overlays whose upper layers go when the last process does.
 */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_NAMESPACES_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_NAMESPACES_H

#include "launch/sandbox/platform/linux/overlays.h"

/*
 * Move the calling process into them. LAYERS is an empty folder, which the caller's parent removes
 * in the end. After a failure the process is of no further use.
 */
bool namespaces_enter(const struct process_request *request, struct overlays *overlays,
                      const char *layers, struct error *error);

#endif
