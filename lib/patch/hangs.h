/*
 * Where one more lock could hang a suite. Such an order may be rare, and a printed patch is never
 * run, so it is ruled out from the sources. Tests that wait for each other are found by running
 * them.
 */
#ifndef ENVRACE_PATCH_HANGS_H
#define ENVRACE_PATCH_HANGS_H

#include "patch/group.h"

/* Give up each need whose tests could not take a lock without waiting for themselves. */
void hangs_rule_out(struct needs *needs);

/* Whether a member of GROUP runs another test or is run by one. Only a lock that nests copes. */
bool hangs_by_nesting(const struct group *group);

/*
 * Whether a lock that is taken first in the tests NEWCOMERS could be crossed with another of the
 * crate's, which some other test may take before it. SHARED is the first lock's static, or NULL.
 */
bool hangs_by_crossing(const struct crate *crate, const item_list *newcomers,
                       const struct item *shared);

/* Whether all that take LOCK do so before any other, so that it can cross none. */
bool hangs_is_outermost(const struct reach *lock);

/* Whether a member of GROUP may call a helper that takes serial_test's lock. */
bool hangs_by_serial_helper(const struct group *group);

#endif
