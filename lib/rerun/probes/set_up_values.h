/* A set-up may take its value from whichever test asks first, or name what ends with that test. */
#ifndef ENVRACE_RERUN_PROBES_SET_UP_VALUES_H
#define ENVRACE_RERUN_PROBES_SET_UP_VALUES_H

#include "rerun/experiment.h"

/* Add the orders in which MAKER comes first, makes the set-up that was RECORDED, and ends before
 * the other readers start. */
void set_up_values_add(struct settler *settler, const struct use *maker,
                       const struct touch *recorded, experiment_list *experiments);

#endif
