/* A call that seccomp has stopped, and that waits for its answer. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_STOP_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_STOP_H

#include <linux/openat2.h>
#include <linux/seccomp.h>

#include "launch/sandbox/asker.h"
#include "launch/sandbox/platform/linux/calls.h"

/* Of a call on a socket. */
enum address {
    ADDRESS_NONE, /* or one that leads to no other program */
    ADDRESS_PATH,
    ADDRESS_ANY_PORT,
    ADDRESS_LOCAL_PORT,
    ADDRESS_OTHER
};

struct stop {
    struct change change; /* first, for its actor */
    struct sandbox *sandbox;
    struct new_folders *new_folders;
    const struct seccomp_notif *notice;
    const struct call *call;
    struct asker asker;
    struct asked_path asked; /* for change.to */
    char text[PATH_MAX];     /* its text */
    struct open_how how;     /* of FORM_OPEN_HOW */
    enum address address;
    uint16_t port; /* of ADDRESS_LOCAL_PORT */
    bool uses_working_folder;
};

static inline uint64_t stop_argument(const struct stop *stop, unsigned number)
{
    return number ? stop->notice->data.args[number - 1] : 0;
}

/* Fill in the rest of STOP from its sandbox, new folders and notice. Returns 0, or the call's
 * errno. */
int stop_read(struct stop *stop);

#endif
