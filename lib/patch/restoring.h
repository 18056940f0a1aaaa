/* A test that leaves a resource changed gets a guard that puts it back, under whichever lock. */
#ifndef ENVRACE_PATCH_RESTORING_H
#define ENVRACE_PATCH_RESTORING_H

#include "patch/group.h"

bool restoring_is_due(const struct group *group, const struct group_member *member);

/* The members of GROUPS must have their locks by now, so that the guards come after those. */
void restoring_add(const group_list *groups);

/* Whether FUNCTION, as a trace names it, belongs to such a guard. */
bool restoring_is_own_function(const char *function);

#endif
