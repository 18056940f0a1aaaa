/* A read that a library makes only for its first caller falls to the next test when that one is
 * late. */
#ifndef ENVRACE_RERUN_PROBES_FIRST_CALLERS_H
#define ENVRACE_RERUN_PROBES_FIRST_CALLERS_H

#include "rerun/settler.h"

/* READ as each other test makes it when it comes first. The caller frees the list. UNKNOWN gets a
 * test that never ran far enough to tell, or NULL. */
touch_list first_callers_find(struct settler *settler, const struct touch *read,
                              const struct party **unknown);

#endif
