/*
 * Tests run one at a time, each before those that had ended when it began. A lock that is held can
 * then only be the test's own, and a read that only its first caller makes moves to another test.
 */
#ifndef ENVRACE_RERUN_PROBES_REVERSAL_H
#define ENVRACE_RERUN_PROBES_REVERSAL_H

#include "rerun/experiment.h"

/* Add as many like LIKE as it takes to run the keys of TESTS so. */
void reversal_add(struct settler *settler, experiment_list *experiments, struct experiment like,
                  const struct map *tests);

#endif
