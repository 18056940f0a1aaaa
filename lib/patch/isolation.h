/*
 * Where a few writers trouble a crowd of readers, each writer runs its body in a process of its
 * own. No reader changes, no test waits, and a reader that is added later is safe as well.
 */
#ifndef ENVRACE_PATCH_ISOLATION_H
#define ENVRACE_PATCH_ISOLATION_H

#include "patch/group.h"

bool isolation_serves(const struct group *group);

/* Whether it is the shortest way for GROUP, since its crate gets the helper for ISOLATED anyway. */
bool isolation_may_join(const struct group *group, const group_list *isolated);

/* Isolate the writers of GROUPS, which it must serve. */
void isolation_add(const group_list *groups);

#endif
