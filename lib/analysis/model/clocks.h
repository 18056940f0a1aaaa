/* Happens-before, rebuilt from a trace's edges. */
#ifndef ENVRACE_ANALYSIS_MODEL_CLOCKS_H
#define ENVRACE_ANALYSIS_MODEL_CLOCKS_H

#include "analysis/model/model.h"

enum ordering {
    UNORDERED,
    ORDER_LOST,        /* records between the two have cycled out, and the rest show no order */
    ORDERED_BY_A_LOCK, /* in this run; another may pass the lock the other way */
    ORDERED,
};

struct clocks *clocks_new(const struct image *image);
void clocks_free(struct clocks *clocks);

/* For two accesses of its image, in either order. */
enum ordering clocks_order(struct clocks *clocks, const struct access *one,
                           const struct access *other);

#endif
