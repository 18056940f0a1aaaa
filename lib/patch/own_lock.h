/* A new lock for each group that no convention serves, so that unrelated tests do not wait. */
#ifndef ENVRACE_PATCH_OWN_LOCK_H
#define ENVRACE_PATCH_OWN_LOCK_H

#include "patch/group.h"

#define LOCK_VARIABLE "_env_lock"

/* Add the locks of GROUPS, and make each member take its own first. */
void own_lock_add(const group_list *groups);

/* Only add a static for GROUP, where all of USERS can name it. */
const struct item *own_lock_declare(const struct group *group, bool is_rwlock,
                                    const item_list *users);

/* How the lock could deadlock GROUP, one of GROUPS, in an order that no run need show. */
struct obstacle own_lock_obstacle(const group_list *groups, const struct group *group);

#endif
