/*
 * A cache that is kept by hand shows in a trace only as one more read. Reruns tell, however it is
 * made: of two tests, whichever runs first makes that read, and the other does not. One that
 * resets the cache reads in either order.
 */
#ifndef ENVRACE_RERUN_PROBES_HIDDEN_CACHES_H
#define ENVRACE_RERUN_PROBES_HIDDEN_CACHES_H

#include "rerun/settler.h"

/* RERUN was a reversal (reversal.h), so its tests need no other. */
void hidden_caches_note(struct settler *settler, const struct rerun *rerun);

/* The reads of changed variables that are shown to fill such a cache. The caller frees the list. */
touch_list hidden_caches_find(struct settler *settler);

/* Whether the recording has SEEN, a read of HISTORY's resource in a rerun. */
bool read_is_recorded(struct settler *settler, const struct history *history,
                      const struct access *seen);

#endif
