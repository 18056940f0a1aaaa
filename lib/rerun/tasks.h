/*
 * Reruns side by side, from code that reads as if it made one at a time.
 *
 * A task is a call that may stop to wait for a rerun, and another task goes on meanwhile. Only one
 * ever runs, so they need no locks; but whatever they share may change across such a wait.
 */
#ifndef ENVRACE_RERUN_TASKS_H
#define ENVRACE_RERUN_TASKS_H

#include "rerun/runner.h"

/* The caller becomes the first task. */
struct tasks *tasks_new(struct runner *runner);
void tasks_free(struct tasks *tasks);

/* Call WORK with each index below COUNT, as many at once as the runner has room for. */
void tasks_run(struct tasks *tasks, size_t count, void (*work)(void *context, size_t index),
               void *context);

/* As the runner's start() and wait() together. The result is never RUN_MUST_WAIT. */
enum run_result tasks_rerun(struct tasks *tasks, const struct rerun_request *request,
                            struct execution *execution, struct error *error);

/* Let the other tasks go on until one more rerun has ended. */
void tasks_yield(struct tasks *tasks);

#endif
