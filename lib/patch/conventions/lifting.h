/*
 * A lock that is taken anew for each step keeps no one out between the steps. It is lifted out of
 * the helpers and blocks that take it, to the first line of every test that comes to them.
 */
#ifndef ENVRACE_PATCH_LIFTING_H
#define ENVRACE_PATCH_LIFTING_H

#include "patch/group.h"

struct lift {
    removal_list statements; /* that take the lock, or drop its guard */
    item_list tests;         /* that have to take it instead */
};

/* Fill a zeroed LIFT, which the caller frees. False if LOCK has to stay where it is. */
bool lifting_plan(const struct group *group, const struct source_lock *lock, struct lift *lift);

/* Take out the statements. It is for the caller to give the tests their line. */
void lifting_cut(const struct group *group, const struct lift *lift);

/* GROUP's writers are kept apart some other way. Take out LOCK, if it only keeps those apart. */
bool lifting_retire(const struct group *group, struct source_lock *lock);

void lifting_free(struct lift *lift);

#endif
