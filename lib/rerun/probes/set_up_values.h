/* A set-up may take its value from whichever test asks first, or name what ends with that test. */
#ifndef ENVRACE_RERUN_PROBES_SET_UP_VALUES_H
#define ENVRACE_RERUN_PROBES_SET_UP_VALUES_H

#include "rerun/experiment.h"

/* The read by which USE depends on the set-up, or NULL. */
const struct touch *set_up_values_read(const struct use *use);

/* Add the orders in which MAKER comes first, makes the set-up that was RECORDED, and ends before
 * the other readers start. */
void set_up_values_add(struct settler *settler, const struct party *maker,
                       const struct touch *recorded, experiment_list *experiments);

#endif
