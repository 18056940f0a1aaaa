#ifndef ENVRACE_TOOLS_LAUNCH_ENVIRONMENT_H
#define ENVRACE_TOOLS_LAUNCH_ENVIRONMENT_H

#include "base/base.h"

/* An environment under construction. Once anything is set, items ends in a NULL past count. */
struct environment {
    VEC(char *) entries;
};

void environment_copy(struct environment *environment, char *const *from);
void environment_set(struct environment *environment, const char *name, const char *value);
void environment_unset(struct environment *environment, const char *name);
const char *environment_get(const struct environment *environment, const char *name);

/* Keep a rerun from adding to the coverage data of the recorded run. */
void environment_drop_coverage(struct environment *environment);
void environment_free(struct environment *environment);

#endif
