/*
 * Suites whose tests begin by removing whatever earlier tests left set. Such a sweep walks
 * env::vars() or checks first, so it shows in the trace only where it found something.
 */
#ifndef ENVRACE_ANALYSIS_RACES_CLEANUP_H
#define ENVRACE_ANALYSIS_RACES_CLEANUP_H

#include "analysis/model/model.h"

/* Whether a sweep in READ's test may make it all the same to READ whether LEAK came first.
 * SAW_IT: READ found what LEAK left. */
bool sweeps_may_hide(const struct access *leak, const struct access *read, bool saw_it);

#endif
