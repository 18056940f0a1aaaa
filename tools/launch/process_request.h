/* What to start, and how. */
#ifndef ENVRACE_TOOLS_LAUNCH_PROCESS_REQUEST_H
#define ENVRACE_TOOLS_LAUNCH_PROCESS_REQUEST_H

#include "base/base.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS declares none */

struct process_request {
    const char *program; /* NULL: search PATH for arguments[0] */
    char *const *arguments;
    char *const *environment;
    const char *folder; /* NULL: the current one */

    /*
     * A quiet command gets no input and a process group of its own; the first and last of its
     * output are kept in memory, and whatever it leaves running is ended. Any other shares this
     * tool's descriptors and terminal, and behaves as if the shell had started it.
     */
    bool quiet;
    unsigned terminals; /* for a quiet one: bit N puts a new terminal at descriptor N, up to 2 */
    int output_fd;      /* for one that is not quiet: takes its stdout and stderr, unless it is 0 */
    bool own_session;   /* likewise: its /dev/tty is output_fd, or none if that is no terminal */
    double time_limit;  /* seconds from its start; 0: none. on_readable may change it */
    double crowded_time_limit; /* it may take this long while others leave it no CPU */

    /* If set, no change that it makes to a file lasts, and whatever it leaves running is ended. */
    const struct sandbox_request *sandbox;
    struct nursery *nursery; /* for a quiet one with a sandbox; may be NULL */

    /* While the command runs, ON_READABLE is called whenever watched_fd has input. */
    int watched_fd;
    void (*on_readable)(void *context);
    void *context;
};

#endif
