/*
 * What reruns show of locks, by which the search rules orders out.
 *
 * The recording shows some locks at each call, but not whether one hold spans two calls. A rerun in
 * which one test is blocked until another wakes it shows more:
 *
 * - A wait: the one cannot get to that call while the other is at those calls. That is all that is
 *   known of a channel, say, and it holds only for those two.
 * - For a mutex, the calls that each test of the rerun makes within each hold. That is known for
 *   every pair of those tests, so one rerun can settle hundreds.
 */
#ifndef ENVRACE_RERUN_PROBES_LOCK_SPAN_H
#define ENVRACE_RERUN_PROBES_LOCK_SPAN_H

#include "rerun/search/trail.h"

void lock_span_learn(struct scripts *scripts, const struct rerun *rerun,
                     const struct trails *trails);

/* Whether WAKING was from something that lock_span_learn() can follow in every test. */
bool lock_span_is_mutex(const struct waking *waking);

#endif
