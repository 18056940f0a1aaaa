/* What starts reruns. The tools' one starts processes; a unit test's follows a script. */
#ifndef ENVRACE_RERUN_RUNNER_H
#define ENVRACE_RERUN_RUNNER_H

#include "rerun/schedule.h"
#include "rerun/world.h"

/* Of one process's orders. Each weighs what its tests took in the recording, in nanoseconds. */
struct workload {
    size_t orders_left;
    uint64_t left;
    uint64_t done;
};

struct rerun_request {
    const struct image *image; /* the recorded process to run again */
    const struct schedule *schedule;
    uint64_t patience; /* nanoseconds that a step may take */
    double time_limit; /* seconds */
    enum world world;

    /* For showing progress. */
    const char *resource;
    struct workload workload;
};

struct execution {
    const struct rerun_request *request; /* as it was given to start() */
    struct model *model;
    char *output;
    int status; /* as a shell gives it */
    int signal;
    bool timed_out;
    enum world world;   /* more open than was asked for, if the machine has no other */
    damage_list damage; /* its paths are fit to show */
    bool changes_files; /* it removed or replaced a file, be it its own */
    struct deed misfit; /* the first call that works only if an open world is asked for */
    struct hindrance hindrance;
    void *own;              /* the runner's */
    char *const *inherited; /* the environment of the recorded process; may be NULL */
};

enum run_result {
    RUN_MADE,
    RUN_MUST_WAIT,  /* for a rerun that is under way */
    RUN_IMPOSSIBLE, /* for this process */
    RUN_OUT_OF_TIME /* the budget or an interrupt ends all reruns */
};

struct runner {
    /*
     * Several reruns can be under way together. REQUEST must last until wait() has given
     * it back. Unless the result is RUN_MADE, it was not started and ERROR has the cause.
     */
    enum run_result (*start)(struct runner *runner, const struct rerun_request *request,
                             struct error *error);

    /* For the next that ends. Unless RUN_MADE, only its request is set, and is not released. After
     * RUN_MUST_WAIT it is to be started again. */
    enum run_result (*wait)(struct runner *runner, struct execution *execution,
                            struct error *error);
    void (*release)(struct runner *runner, struct execution *execution);

    /* TEXT from IMAGE's output, without values, and fit to quote. The caller frees it. */
    char *(*mask)(struct runner *runner, const struct image *image, const char *resource,
                  const char *text);

    /* Equal for equal written values, in any run, as fingerprints are not. 0 if it is not known. */
    uint64_t (*digest)(struct runner *runner, uint64_t fingerprint);
};

#endif
