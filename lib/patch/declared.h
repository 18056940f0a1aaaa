/* A value that a package declares for all its tests is set once, by whichever of them comes first.
 */
#ifndef ENVRACE_PATCH_DECLARED_H
#define ENVRACE_PATCH_DECLARED_H

#include "patch/group.h"

/* Whether GROUP has such a value. Neither temp-env nor a process of its own would then do. */
bool declared_is_needed(const struct group *group);

/* The statements of a function that sets them once. */
const char *declared_set_up(const struct group *group);

/* For a group that takes the suite's own lock: each test calls such a function first. */
void declared_add_calls(const struct group *group);

#endif
