/*
 * Suites whose tests begin by removing whatever earlier tests left set. Such a sweep walks
 * env::vars() or checks first, so it shows in the trace only where it found something.
 */
#ifndef ENVRACE_ANALYSIS_SWEEPS_H
#define ENVRACE_ANALYSIS_SWEEPS_H

#include "analysis/model.h"

/* Whether READ's test may have removed a leaked value before READ, had there been one. */
bool sweeps_may_precede(const struct event *read);

#endif
