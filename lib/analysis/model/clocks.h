/* Happens-before, rebuilt from a trace's edges. */
#ifndef ENVRACE_ANALYSIS_MODEL_CLOCKS_H
#define ENVRACE_ANALYSIS_MODEL_CLOCKS_H

#include "analysis/model/model.h"

enum ordering {
    UNORDERED,
    ORDERED_BY_A_LOCK, /* in this run; another may pass the lock the other way */
    ORDERED,
};

/* For two accesses of one image, in either order. */
enum ordering clocks_order(const struct access *one, const struct access *other);

#endif
