/*
 * The nursery is a copy of the tool from when that was still small, and forks keepers for it. A
 * fork costs in proportion to memory: of the tool itself, it can take longer than the rerun that it
 * is for.
 */
#ifndef ENVRACE_TOOLS_LAUNCH_NURSERY_H
#define ENVRACE_TOOLS_LAUNCH_NURSERY_H

#include "launch/keeper.h"

/* NULL if the system has no process to spare. */
struct nursery *nursery_open(void);
void nursery_close(struct nursery *nursery);

/* Start keeper_run() for a quiet REQUEST with a sandbox. Returns the keeper's number, or -1. */
pid_t nursery_fork(struct nursery *nursery, const struct process_request *request,
                   struct keeper_fds fds);

/* As keeper_reap(). */
double nursery_reap(struct nursery *nursery, pid_t keeper);

#endif
