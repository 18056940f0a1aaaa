/* Running a test without what another has left, to see whether it passes only after that one. */
#ifndef ENVRACE_RERUN_ORDERS_NEEDS_H
#define ENVRACE_RERUN_ORDERS_NEEDS_H

#include "rerun/experiment.h"

struct need {
    const struct touch *given; /* a leftover, or a set-up */
    const struct use *heir;
    bool was_tried;
};

typedef VEC(struct need) need_list;

/* Frees the list. */
void needs_try(struct settler *settler, need_list *needs);

/* NEED's heir has failed in RERUN, where it ran without the giver. */
void needs_accuse(struct settler *settler, const struct rerun *rerun, const struct need *needs,
                  size_t count);

/*
 * GIVER came first and made SEEN, of a rerun, in place of RECORDED. Add the orders in which the
 * other readers follow it, since it may have given another value.
 */
void needs_add_reversals(struct settler *settler, const struct use *giver,
                         const struct touch *recorded, const struct touch *seen,
                         experiment_list *experiments);

#endif
