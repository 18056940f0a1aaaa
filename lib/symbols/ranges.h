/* Finding the innermost of many address ranges, which may nest. */
#ifndef ENVRACE_SYMBOLS_RANGES_H
#define ENVRACE_SYMBOLS_RANGES_H

#include "base/base.h"

struct range {
    uint64_t start;
    uint64_t end;
    void *value;
    uint32_t rank;      /* of equal ranges, the one with the highest is found */
    uint32_t enclosing; /* index plus one of the last earlier range that ends no sooner, or 0 */
};

/* Zero-initialise it. */
struct ranges {
    VEC(struct range) all;
    bool sorted;
};

/* An empty range is left out. */
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint32_t rank, void *value);
const struct range *ranges_find(struct ranges *ranges, uint64_t address);
void ranges_free(struct ranges *ranges);

#endif
