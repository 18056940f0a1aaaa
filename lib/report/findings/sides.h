/* Who is in a race, once its verdict is taken into account. */
#ifndef ENVRACE_REPORT_SIDES_H
#define ENVRACE_REPORT_SIDES_H

#include "rerun/recording.h"

typedef VEC(const struct touch *) side_touches;

/* One party's part in a race. */
struct race_side {
    const struct party *party;
    bool by_thread;
    bool writes;
    size_t rank;          /* 1 and 2 for the pair that shows the race best, else 0 */
    side_touches touches; /* by seq, each once */
};

/* Zero-initialise it. */
struct race_sides {
    VEC(struct race_side *) all;
    struct map by_party;
    struct arena arena;
};

/* The pair that a rerun proved, or else the most telling. VERDICT may be NULL. */
struct pair sides_best_pair(const struct race *race, const struct verdict *verdict);

/* The best pair's parties first, then the writers. */
void sides_gather(struct race_sides *sides, const struct race *race, const struct verdict *verdict);

/* The other parties that use the resource. */
void sides_gather_bystanders(struct race_sides *bystanders, const struct race *race,
                             const struct race_sides *sides, bool by_thread);
void sides_free(struct race_sides *sides);

#endif
