/*
 * The orders of single threads. An order's DEPTH is how often it stops a thread, so that another
 * can go on. After the last such stop one thread runs to its end, and then all the others do.
 */
#ifndef ENVRACE_RERUN_THREADS_INTERLEAVINGS_H
#define ENVRACE_RERUN_THREADS_INTERLEAVINGS_H

#include "rerun/threads/strands.h"

struct stop {
    struct strand *strand;
    const struct touch *touch; /* after which its thread stops; NULL for its end */
    bool is_before;
};

struct interleaving {
    const struct strands *strands;
    struct stop stops[DEEPEST + 1];
    unsigned depth; /* the index of the last */
    bool gates_late;
    bool frees_others;             /* else other writers wait until it is over */
    enum conflict conflict;        /* that of its first witness */
    VEC(struct witness) witnesses; /* one for each race; the first is of the first stop */
    bool was_kept;                 /* its first stop was reached, and no step ran out of time */
};

typedef VEC(struct interleaving) interleaving_list;

/* Those of DEPTH, of which beyond depth 1 only interleaving strands are part. False if there are
 * more than LIMIT, and FOUND has only the first. */
bool interleavings_find(struct settler *settler, const struct strands *strands, unsigned depth,
                        size_t limit, interleaving_list *found);
void interleavings_free(interleaving_list *list);

struct schedule interleaving_schedule(struct settler *settler, const struct interleaving *order);

#endif
