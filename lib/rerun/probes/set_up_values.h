/* A set-up that is made by hand may take its value from whichever test asks first. */
#ifndef ENVRACE_RERUN_PROBES_SET_UP_VALUES_H
#define ENVRACE_RERUN_PROBES_SET_UP_VALUES_H

#include "rerun/experiment.h"

/* MAKER came first and made SEEN, of a rerun, in place of RECORDED. Add the orders in which the
 * other readers follow it. */
void set_up_values_add(struct settler *settler, const struct use *maker,
                       const struct touch *recorded, const struct touch *seen,
                       experiment_list *experiments);

#endif
