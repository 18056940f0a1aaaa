/* A read that libc makes only for its first caller falls to the next test when that one is late. */
#ifndef ENVRACE_RERUN_PROBES_FIRST_CALLERS_H
#define ENVRACE_RERUN_PROBES_FIRST_CALLERS_H

#include "rerun/settler.h"

/* If RACE has such a read, call SETTLE with each other test's, until it returns false. */
void first_callers_try(struct settler *settler, const struct race *race, struct verdict *verdict,
                       bool (*settle)(void *context, const struct touch *read), void *context);

#endif
