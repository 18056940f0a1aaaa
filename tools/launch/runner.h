/* Starting a recorded process again, quietly, under a schedule and in a sandbox. */
#ifndef ENVRACE_TOOLS_LAUNCH_RUNNER_H
#define ENVRACE_TOOLS_LAUNCH_RUNNER_H

#include "launch/crowding.h"
#include "launch/progress.h"
#include "launch/tool_link.h"
#include "rerun/runner.h"

struct process_runner {
    struct runner runner;
    struct inbox *inbox;
    const char *scratch;
    struct usual_files *usual;
    struct used_names *names;
    double budget;  /* seconds */
    double started; /* on the monotonic clock */
    VEC(struct job *) jobs;
    struct crowding crowding;
    struct progress progress;
};

/* The budget starts now. */
struct process_runner runner_begin(struct inbox *inbox, const char *scratch,
                                   struct usual_files *usual, double budget);

/* Ends the reruns that are still under way. */
void runner_end(struct process_runner *runner);

#endif
