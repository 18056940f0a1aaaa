/* Marking the runs that ended inside a call, so that a restart gives their records way last. */
#ifndef ENVRACE_TRACE_OPEN_CALLS_H
#define ENVRACE_TRACE_OPEN_CALLS_H

#include "trace/layout.h"

/* Looks at each ended run with threads and no tests, once in its life. RING is mapped whole. */
void open_calls_mark_runs(const struct ring *ring);

#endif
