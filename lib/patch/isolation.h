/*
 * Where a few writers trouble a crowd of readers, each writer runs its body in a process of its
 * own. No reader changes, no test waits, and a reader that is added later is safe as well.
 */
#ifndef ENVRACE_PATCH_ISOLATION_H
#define ENVRACE_PATCH_ISOLATION_H

#include "patch/group.h"

#define ISOLATION_HELPER "ran_in_own_process"

bool isolation_serves(const struct group *group);

/* Isolate the writers of GROUPS, which it must serve. */
void isolation_add(const group_list *groups);

#endif
