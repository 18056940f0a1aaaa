/* A test that leaves a resource changed gets a guard that puts it back, under whichever lock. */
#ifndef ENVRACE_PATCH_RESTORING_H
#define ENVRACE_PATCH_RESTORING_H

#include "patch/group.h"

/* Whether FUNCTION has to put back NEED's resource; and whether MEMBER has to put back any. */
bool restoring_concerns(const struct group *group, const struct need *need,
                        const struct item *function);
bool restoring_is_due(const struct group *group, const struct group_member *member);

/* Whether no test would miss what MEMBER does to RESOURCE, if that ended with it. */
bool restoring_may_undo(const struct group *group, const struct group_member *member,
                        const char *resource);

/* The members of GROUPS must have their locks by now, so that the guards come after those. */
void restoring_add(const group_list *groups);

/* Whether FUNCTION, as a trace names it, belongs to such a guard. */
bool restoring_is_own_function(const char *function);

#endif
