/* A read that a library makes only for its first caller falls to the next test when that one is
 * late. */
#ifndef ENVRACE_RERUN_PROBES_FIRST_CALLERS_H
#define ENVRACE_RERUN_PROBES_FIRST_CALLERS_H

#include "rerun/settler.h"

/* READ as each other test makes it when it comes first. The caller frees the list. */
touch_list first_callers_find(struct settler *settler, const struct touch *read);

#endif
