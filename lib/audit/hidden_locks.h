/*
 * Whether two Rust tests may hold a lock that the trace cannot show. Only a static can lead both to
 * it, so the statics that were in use at both accesses are judged by their types.
 */
#ifndef ENVRACE_AUDIT_HIDDEN_LOCKS_H
#define ENVRACE_AUDIT_HIDDEN_LOCKS_H

#include "analysis/locks/lockset.h"

/* Why they may, for the accesses of two tests that hold no known lock in common; or NULL. */
const char *hidden_lock_doubt(struct arena *arena, struct locksets *locksets,
                              const struct access *write, const struct access *read);

#endif
