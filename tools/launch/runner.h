/* Starting a recorded process again, quietly, under a schedule. */
#ifndef ENVRACE_TOOLS_LAUNCH_RUNNER_H
#define ENVRACE_TOOLS_LAUNCH_RUNNER_H

#include "launch/tool_link.h"
#include "rerun/runner.h"

struct process_runner {
    struct runner runner;
    struct inbox *inbox;
    const char *scratch;
    double budget;  /* seconds */
    double started; /* on the monotonic clock */
    bool shows_progress;
    size_t reruns;
    const struct image *image; /* whose reruns began at image_started */
    double image_started;
};

/* The budget starts now. */
struct process_runner runner_begin(struct inbox *inbox, const char *scratch, double budget);
void runner_end(const struct process_runner *runner);

#endif
