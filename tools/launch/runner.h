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
    struct nursery *nursery;
    double budget;  /* seconds */
    double started; /* on the monotonic clock */
    VEC(struct job *) jobs;
    struct crowding crowding;
    struct progress progress;
};

/* Call it before the recording is loaded, while the tool is still small. */
void runner_open(struct process_runner *runner, struct inbox *inbox, const char *scratch,
                 struct usual_files *usual);

/* The budget starts now. JOBS is as in struct crowding. */
void runner_begin(struct process_runner *runner, double budget, size_t jobs);

/* Ends the reruns that are still under way. RUNNER may be all zeros, and is so afterwards. */
void runner_close(struct process_runner *runner);

#endif
