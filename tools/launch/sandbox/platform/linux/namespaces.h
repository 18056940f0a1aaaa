/* The walls on Linux: namespaces, with overlays whose upper layers go when the last process does.
 */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_NAMESPACES_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_NAMESPACES_H

#include "launch/sandbox/platform/linux/overlays.h"

/* By the process that made it, since an earlier try may have left one, and its folder's index. */
#define UPPER_LAYER_NAME "upper%d-%zu"

/*
 * Move the calling process into them. LAYERS is an empty folder, which the caller's parent removes
 * in the end. After a failure the process is of no further use.
 *
 * If it SEALS, all else becomes read-only but for /proc, the passages, and LAYERS as the parent
 * sees it.
 */
bool namespaces_enter(const struct process_request *request, struct overlays *overlays,
                      const char *layers, bool seals, struct error *error);

#endif
