/* Reruns that find out what one recording cannot show, and settle the races that follow from it. */
#ifndef ENVRACE_RERUN_PROBES_PROBES_H
#define ENVRACE_RERUN_PROBES_PROBES_H

#include "rerun/settler.h"

/* These two add facts to the recording, which all the other orders must know. The first finds the
 * writes that are set-ups. */
void probe_what_is_set_up(struct settler *settler);

/* Run the tests whose locks are in doubt one at a time, where a held lock can only be their own. */
void probe_lock_owners(struct settler *settler);

/* Who asks for each set-up, and who waits for it. */
void probe_set_ups(struct settler *settler);

/* Who uses each cached value, and what each could find in it. */
void probe_caches(struct settler *settler);

/* Who depends on the working folder without a call that shows it. */
void probe_unseen_paths(struct settler *settler);

#endif
