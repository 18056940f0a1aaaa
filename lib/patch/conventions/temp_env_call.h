/*
 * Putting a test's body into a call of temp-env. The changes that open the test become the call's
 * arguments, and those that undo them at its end are dropped.
 */
#ifndef ENVRACE_PATCH_TEMP_ENV_CALL_H
#define ENVRACE_PATCH_TEMP_ENV_CALL_H

#include "patch/group.h"

/* A resource that MEMBER has to put back, and that the call could not; or NULL. */
const char *temp_env_call_misses(const struct group *group, const struct group_member *member);

void temp_env_call_add(const struct group *group, const struct group_member *member);

#endif
