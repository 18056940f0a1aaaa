/* Deciding, by controls, whether a race causes a failure, and which. */
#ifndef ENVRACE_RERUN_BLAME_BLAME_H
#define ENVRACE_RERUN_BLAME_BLAME_H

#include "rerun/blame/suspicion.h"
#include "rerun/experiment.h"

/* Conclude EXPERIMENTS, and try each suspicion that they raise. Verdicts get the proven ones.
 * MEANWHILE is as in struct court. */
void experiments_run_and_go_on(struct settler *settler, experiment_list *experiments,
                               void (*meanwhile)(void *context), void *context);

static inline void experiments_run_and_blame(struct settler *settler, experiment_list *experiments)
{
    experiments_run_and_go_on(settler, experiments, NULL, NULL);
}

#endif
