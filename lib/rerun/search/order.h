/* The schedules that should give views. Readers that need the writers to move alike share one. */
#ifndef ENVRACE_RERUN_SEARCH_ORDER_H
#define ENVRACE_RERUN_SEARCH_ORDER_H

#include "rerun/experiment.h"
#include "rerun/search/ledger.h"

struct goal {
    const struct view *view;
    struct entry *entry;
};

struct order {
    struct search *search;
    unsigned round;
    VEC(struct goal) goals;
    const struct script *last;   /* a reader that writes, and so runs after the others; or NULL */
    const struct script *latest; /* to be added */
    uint8_t *usage;              /* of the other readers together */
    uint64_t nanoseconds;        /* that all took, where they run in turn */
};

/* Zero-initialise it. */
struct orders {
    VEC(struct order *) all;
    struct map by_legs;
};

void orders_add(struct orders *orders, const struct scripts *scripts, struct goal goal);
void orders_free(struct orders *orders);

/* Its parties are the readers, beside the goals, and then the writers. The caller gives it a way to
 * conclude. */
struct experiment order_experiment(const struct scripts *scripts, const struct order *order);

/* Where LEG of GOAL's view ends. */
struct step order_step(struct goal goal, const struct leg *leg);

/* LEG's test is paused, while all of OTHERS get in line for its lock. */
struct experiment order_queue(const struct leg *leg, const script_list *others);

#endif
