/*
 * Whether two Rust tests may hold a lock that the trace cannot show. Only a static can lead both to
 * it, so each static that held a pointer at both accesses leaves a doubt, unless its type is known
 * to hold mere data.
 */
#ifndef ENVRACE_AUDIT_HIDDEN_LOCKS_H
#define ENVRACE_AUDIT_HIDDEN_LOCKS_H

#include "analysis/locks/lockset.h"

/* Why they may, for the accesses of two tests that hold no known lock in common; or NULL. */
const char *hidden_lock_doubt(struct arena *arena, struct locksets *locksets,
                              const struct access *write, const struct access *read);

#endif
