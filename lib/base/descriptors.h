/* Passing file descriptors to another process, and keeping them from the commands that it starts.
 */
#ifndef ENVRACE_BASE_DESCRIPTORS_H
#define ENVRACE_BASE_DESCRIPTORS_H

#include "base/base.h"

enum {
    MOST_DESCRIPTORS = 3
};

/* Close them on exec. They also move past stderr, in case the tool was started with that closed. */
void descriptors_keep_private(int *fds, size_t count);

/* All of BYTES, and COUNT descriptors with them. A peer that has gone raises no signal. */
bool descriptors_send(int socket, const void *bytes, size_t size, const int *fds, size_t count);

/* False unless SIZE bytes arrive. FDS and COUNT may be NULL if none can come with them. */
bool descriptors_receive(int socket, void *bytes, size_t size, int fds[MOST_DESCRIPTORS],
                         size_t *count);

#endif
