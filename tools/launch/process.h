/* Starting commands and seeing to it that nothing of them is left. */
#ifndef ENVRACE_TOOLS_LAUNCH_PROCESS_H
#define ENVRACE_TOOLS_LAUNCH_PROCESS_H

#include "launch/process_request.h"

struct process_result {
    int status; /* as a shell gives it: the exit status, or 128 plus the signal */
    int signal; /* 0 if it exited */
    bool timed_out;
    double cpu_seconds;
    char *output; /* quiet only: stdout and stderr together, with a NUL; the caller frees it */
};

/*
 * From now on SIGINT, SIGQUIT, SIGTERM and SIGHUP end the running command with all its descendants,
 * and are remembered instead of ending this tool. A second one ends them without grace.
 */
void process_catch_interrupts(void);
int process_interrupted(void); /* the signal, or 0 */

/* False, with the cause, if the command could not be started. */
bool process_run(const struct process_request *request, struct process_result *result,
                 struct error *error);

/* The same in three steps, for several at once. REQUEST must last until the third. */
struct process *process_start(const struct process_request *request);

/* Returns the index of one of ALL that has exited, is out of time or is interrupted. If it may
 * wait only BRIEFLY, it returns COUNT after a millisecond. */
size_t process_await(struct process *const *all, size_t count, bool briefly);

/* Wait for up to SECONDS. False if process_await() would now return at once. */
bool process_runs_on(struct process *process, double seconds);

/* Its sandbox's enum separation, or 0 until it has started. */
unsigned process_separation(const struct process *process);

/* Frees PROCESS. A quiet one that is still running is ended. */
bool process_finish(struct process *process, struct process_result *result, struct error *error);

#endif
