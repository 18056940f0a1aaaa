/* Setting up a command's environment to record it, and to force a schedule on it. */
#ifndef ENVRACE_TOOLS_LAUNCH_DIRECTION_H
#define ENVRACE_TOOLS_LAUNCH_DIRECTION_H

#include "launch/preload.h"
#include "rerun/schedule.h"

/* Start a run in the trace at PATH and point ENVIRONMENT at it. Returns its number, or 0. */
uint32_t direction_record(struct environment *environment, const char *path, struct error *error);

/* A directed run: its files in a scratch folder, and then what it recorded. */
struct direction {
    struct plan *plan;
    char *trace_path;
    uint32_t run;
    struct trace *trace;
    struct model *model;
};

/* Point ENVIRONMENT at a new run and at SCHEDULE's plan for IMAGE's program, both in SCRATCH. */
bool direction_prepare(struct direction *direction, struct environment *environment,
                       const char *scratch, const struct schedule *schedule,
                       const struct image *image, uint64_t patience, struct error *error);

/* Read the trace into direction->model. */
bool direction_load(struct direction *direction, struct symbols *symbols, struct error *error);
void direction_free(struct direction *direction);

#endif
