/* Starting a recorded process again, quietly, under a schedule. */
#ifndef ENVRACE_TOOLS_LAUNCH_RUNNER_H
#define ENVRACE_TOOLS_LAUNCH_RUNNER_H

#include "launch/direction.h"
#include "launch/process.h"
#include "launch/tool_link.h"
#include "rerun/outcome.h"

/* What all the reruns of one command share. */
struct rerunner {
    struct recording *recording;
    struct inbox *inbox;
    const char *scratch;
    double budget;   /* seconds */
    double deadline; /* on rerun_clock() */
    bool command_passed;
    bool shows_progress;
    size_t race_number;
    size_t race_count;
    struct error obstacle; /* why the last rerun could not be made */
};

struct rerun {
    struct schedule schedule;
    struct direction direction;
    struct process_result result;
    struct performance *performance;
};

double rerun_clock(void);

/*
 * Run RACE's process under SCHEDULE, with PATIENCE times the usual time for a step. Returns NULL,
 * and sets runner->obstacle, if that cannot be done or was cut short by the budget or a signal.
 */
struct rerun *rerun_perform(struct rerunner *runner, const struct race *race,
                            const struct schedule *schedule, unsigned patience);
void rerun_free(struct rerun *rerun);
void rerun_clear_progress(const struct rerunner *runner);

#endif
