/*
 * A cache that is kept by hand shows in a trace only as a place that reads once. Reruns tell:
 * of two tests, whichever runs first makes that read, and the other does not.
 */
#ifndef ENVRACE_RERUN_PROBES_LONE_READS_H
#define ENVRACE_RERUN_PROBES_LONE_READS_H

#include "rerun/settler.h"

/* The reads of changed variables that are shown to fill such a cache. The caller frees the list. */
touch_list lone_reads_that_cache(struct settler *settler);

#endif
