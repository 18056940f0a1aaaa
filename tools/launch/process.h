/* Starting commands and seeing to it that nothing of them is left. */
#ifndef ENVRACE_TOOLS_LAUNCH_PROCESS_H
#define ENVRACE_TOOLS_LAUNCH_PROCESS_H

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
    int output_fd;     /* for one that is not quiet: takes its stdout and stderr, unless it is 0 */
    double time_limit; /* seconds from its start; 0: none. on_readable may change it */

    /* While the command runs, ON_READABLE is called whenever watched_fd has input. */
    int watched_fd;
    void (*on_readable)(void *context);
    void *context;
};

struct process_result {
    int status; /* as a shell gives it: the exit status, or 128 plus the signal */
    int signal; /* 0 if it exited */
    bool timed_out;
    char *output; /* quiet only: stdout and stderr together, with a NUL; the caller frees it */
};

/*
 * From now on SIGINT, SIGTERM and SIGHUP end the running command with all its descendants, and are
 * remembered instead of ending this tool. A second one ends them without grace.
 */
void process_catch_interrupts(void);
int process_interrupted(void); /* the signal, or 0 */

/* False, with the cause, if the command could not be started. */
bool process_run(const struct process_request *request, struct process_result *result,
                 struct error *error);

#endif
