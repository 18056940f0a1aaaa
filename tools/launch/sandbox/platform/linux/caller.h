/* A thread that is stopped in a system call: its memory, and paths as it sees them. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_CALLER_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_CALLER_H

#include "launch/sandbox/platform/linux/mounts.h"
#include "launch/sandbox/target.h"

enum {
    CALLER_LINK_BYTES = sizeof "/proc/2147483647/fd/-2147483648"
};

/* The link in /proc to where TEXT starts from the thread's descriptor BASE, or AT_FDCWD. */
void caller_start(pid_t thread, int base, const char *text, char link[CALLER_LINK_BYTES]);

/* Each of these returns 0, or the errno with which the call is to fail. */

int caller_read(pid_t thread, uint64_t address, void *bytes, size_t size);
int caller_write(pid_t thread, uint64_t address, const void *bytes, size_t size);
int caller_read_path(pid_t thread, uint64_t address, char path[PATH_MAX]);

/* Where TEXT leads from the thread's descriptor BASE, or AT_FDCWD. MOUNTS are this process's. */
int caller_resolve(pid_t thread, int base, const char *text, bool follows_link,
                   const struct mounts *mounts, struct target *target);

struct caller_status {
    pid_t process;
    pid_t parent;
    uid_t user;
    mode_t umask;
    long threads;
};

bool caller_status(pid_t thread, struct caller_status *status);

/* The offset and the flags of its descriptor FD. */
bool caller_descriptor(pid_t thread, int fd, off_t *offset, int *flags);

#endif
