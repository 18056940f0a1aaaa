/* Knowing a set-up again in a rerun, where another test may make it, from another place. */
#ifndef ENVRACE_RERUN_SET_UP_WRITES_H
#define ENVRACE_RERUN_SET_UP_WRITES_H

#include "analysis/races/race.h"

/* Whether ACCESS is a write that took effect. */
static inline bool access_sets(const struct access *access)
{
    return access->kind == ACCESS_KIND_WRITE && !(access->flags & ACCESS_KEEPS_OLD);
}

/* The writes of IMAGE, a rerun, that repeat the set-ups found in RECORDED. The caller frees it. */
set_up_facts set_up_writes_in(const struct races *recorded, const struct image *image);

#endif
