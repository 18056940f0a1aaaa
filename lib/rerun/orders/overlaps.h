/* Orders in which several writers are in the middle of their changes while a reader runs. */
#ifndef ENVRACE_RERUN_ORDERS_OVERLAPS_H
#define ENVRACE_RERUN_ORDERS_OVERLAPS_H

#include "rerun/experiment.h"
#include "rerun/orders/script.h"

enum {
    MOST_WRITERS = 8 /* in one order */
};

struct overlap {
    struct scripts *scripts;
    size_t writer_count;
    struct script *writers[MOST_WRITERS];
    struct call *states[MOST_WRITERS];
    VEC(struct script *) readers;
};

/* Whether WRITER can be paused in STATE as well. */
bool overlap_admits(const struct overlap *overlap, const struct script *writer,
                    const struct call *state);
void overlap_add_writer(struct overlap *overlap, struct script *writer, struct call *state);

/* Its parties are the writers and then the readers. The caller gives it a way to conclude. */
struct experiment overlap_experiment(struct overlap *overlap);

/* For the readers of resources that different tests change, and that have failed no test so far. */
void overlaps_run(struct scripts *scripts);

#endif
