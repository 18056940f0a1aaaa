/* What starts reruns. The tools' one starts processes; a unit test's follows a script. */
#ifndef ENVRACE_RERUN_RUNNER_H
#define ENVRACE_RERUN_RUNNER_H

#include "rerun/schedule.h"

struct rerun_request {
    const struct image *image; /* the recorded process to run again */
    const struct schedule *schedule;
    uint64_t patience; /* nanoseconds that a step may take */
    double time_limit; /* seconds */

    /* For showing progress. */
    const char *resource;
    size_t orders_done;
    size_t orders_planned;
};

struct execution {
    struct model *model;
    char *output;
    int status; /* as a shell gives it */
    int signal;
    bool timed_out;
    void *own;              /* the runner's */
    char *const *inherited; /* the environment of the recorded process; may be NULL */
};

enum run_result {
    RUN_MADE,
    RUN_IMPOSSIBLE, /* for this process */
    RUN_OUT_OF_TIME /* the budget or an interrupt ends all reruns */
};

struct runner {
    /* Unless RUN_MADE, ERROR has the cause and there is nothing to release. */
    enum run_result (*run)(struct runner *runner, const struct rerun_request *request,
                           struct execution *execution, struct error *error);
    void (*release)(struct runner *runner, struct execution *execution);

    /* TEXT from IMAGE's output, without values, and fit to quote. The caller frees it. */
    char *(*mask)(struct runner *runner, const struct image *image, const char *resource,
                  const char *text);
};

#endif
