/* Which folders get an overlay, and which calls then work other than on the machine itself. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_OVERLAYS_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_OVERLAYS_H

#include "launch/process_request.h"
#include "launch/sandbox/guard.h"
#include "launch/sandbox/platform/linux/mounts.h"

/* Zero-initialise it. */
struct overlays {
    VEC(const char *) folders; /* none lies in another */
    bool is_privileged;        /* they were mounted with no user namespace */
    int layers;                /* a descriptor of the folder that holds their upper layers */
    struct arena arena;
};

void overlays_choose(struct overlays *overlays, const struct process_request *request,
                     const struct mounts *mounts);

/* The one that PATH lies in, or NULL. */
const char *overlays_find(const struct overlays *overlays, const char *path);

/* Whether CHANGE fails only because of them. */
bool overlays_refuse(const struct overlays *overlays, const struct change *change);

#endif
