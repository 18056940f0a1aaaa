/* Tests take the added module's lock: shared to read, and exclusive to write. */
#ifndef ENVRACE_PATCH_OWN_LOCK_H
#define ENVRACE_PATCH_OWN_LOCK_H

#include "patch/group.h"

typedef VEC(struct group *) group_list;

/* Edit the members of GROUPS, and give the module to every crate that compiles one of them. */
void own_lock_add(const group_list *groups, struct workspace *workspace, struct arena *arena);

/* Why the lock could deadlock GROUP, one of GROUPS, in an order that no run need show; or NULL. */
const char *own_lock_obstacle(const group_list *groups, const struct group *group);

/* Whether a crate other than CRATE compiles FILE too. */
bool own_lock_file_is_shared(struct workspace *workspace, const struct crate *crate,
                             const struct source_file *file);

#endif
