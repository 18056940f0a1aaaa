/* Making one lock of a suite's rival locks: each rival's name is left to stand for the kept one. */
#ifndef ENVRACE_PATCH_MERGING_H
#define ENVRACE_PATCH_MERGING_H

#include "patch/group.h"

/* Whether RIVAL's source can be made to lead to KEPT. */
bool merging_can_redirect(const struct group *group, const struct source_lock *rival,
                          const struct source_lock *kept);
void merging_redirect(const struct group *group, struct source_lock *rival,
                      struct source_lock *kept);

/*
 * Whether LOCK, or the key of the tests MARKED, guards nothing but the environment: each test uses
 * that under it, and they have no other static to themselves. A name is no evidence.
 */
bool merging_lock_is_for_environment(const struct group *group, const struct source_lock *lock);
bool merging_key_is_for_environment(const struct group *group, const item_list *marked);

#endif
