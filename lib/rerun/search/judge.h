/*
 * The search's only reader of reruns. It goes by what happened, whatever was planned: it closes the
 * views that were seen, extends the scripts, confirms the races that met, and hands every failure
 * to the controls.
 */
#ifndef ENVRACE_RERUN_SEARCH_JUDGE_H
#define ENVRACE_RERUN_SEARCH_JUDGE_H

#include "rerun/search/order.h"
#include "rerun/search/trail.h"

/* A test that kept another waiting for a mutex, while it was paused at the end of LEG. */
struct holder {
    struct leg leg;
    uint64_t lock; /* the key that the search suspected, or 0 */
};

/* Zero-initialise it, but for the ledger. */
struct judge {
    struct ledger *ledger;
    VEC(struct holder) holders;
    size_t rerun; /* the number of the one whose trails these are */
    struct trails trails;
};

void judge_free(struct judge *judge);

/* As an experiment's conclusion. */
void judge_order(struct judge *judge, const struct order *order,
                 const struct experiment *experiment, const struct rerun *rerun,
                 const struct outcome *outcomes);

/* RERUN forced no view, and so tells only of locks. */
void judge_locks(struct judge *judge, const struct rerun *rerun);

#endif
