/* Working out who held a lock that a sample shows as held. */
#ifndef ENVRACE_ANALYSIS_LOCKS_OWNER_H
#define ENVRACE_ANALYSIS_LOCKS_OWNER_H

#include "analysis/hosts/rust_locks.h"

struct owners *owners_survey(const struct image *image);
void owners_free(struct owners *owners);

/* A thread that outlives the test that started it may be a pool's, at work for any test. */
bool owners_may_serve_others(const struct access *access);

/* Whether LOCK, though held at ACCESS, cannot have been held by ACCESS's party. */
bool owners_rule_out(const struct owners *owners, const struct access *access,
                     const struct static_lock *lock);

/* Whether no one but ACCESS's party can have held LOCK at ACCESS. */
bool owners_certain(const struct owners *owners, const struct access *access,
                    const struct static_lock *lock);

#endif
