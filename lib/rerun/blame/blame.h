/* Deciding, by controls, whether a race causes a failure, and which. */
#ifndef ENVRACE_RERUN_BLAME_BLAME_H
#define ENVRACE_RERUN_BLAME_BLAME_H

#include "rerun/blame/suspicion.h"
#include "rerun/experiment.h"

/* Conclude EXPERIMENTS, then try each suspicion that they raise. Verdicts get the proven ones. */
void experiments_run_and_blame(struct settler *settler, experiment_list *experiments);

#endif
