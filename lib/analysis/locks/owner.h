/* Working out who held a lock that a sample shows as held. */
#ifndef ENVRACE_ANALYSIS_LOCKS_OWNER_H
#define ENVRACE_ANALYSIS_LOCKS_OWNER_H

#include "analysis/hosts/rust_locks.h"

struct holders *holders_survey(struct image *image);
void holders_free(struct holders *holders);

/* A thread that outlives the test that started it may be a pool's, at work for any test. */
bool holders_may_serve_others(const struct event *event);

/* Whether LOCK, though held at EVENT, cannot have been held by EVENT's party. */
bool holders_rule_out(const struct holders *holders, const struct event *event,
                      const struct static_lock *lock);

/* Whether no one but EVENT's party can have held LOCK at EVENT. */
bool holders_certain(const struct holders *holders, const struct event *event,
                     const struct static_lock *lock);

#endif
