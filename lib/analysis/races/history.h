/* Sorting an image's accesses into the history of each resource that was changed. */
#ifndef ENVRACE_ANALYSIS_RACES_HISTORY_H
#define ENVRACE_ANALYSIS_RACES_HISTORY_H

#include "analysis/races/use.h"

/* A write that reruns have shown to be a set-up, though no Once is on its stack. */
struct set_up_fact {
    uint32_t image;
    uint32_t seq;
};

typedef VEC(struct set_up_fact) set_up_facts;

struct histories {
    VEC(struct history *) all;
    struct map by_name;
    bool are_cut; /* there were too many walks and children to pair them all */
    struct arena arena;
};

/* SET_UPS may be NULL. */
void histories_gather(struct histories *histories, const struct image *image,
                      struct locksets *locksets, const set_up_facts *set_ups);

/* The same, with a history also for each resource of LIKE, another run's, whether or not it changed
 * in this one. */
void histories_gather_like(struct histories *histories, const struct image *image,
                           struct locksets *locksets, const set_up_facts *set_ups,
                           const struct histories *like);
void histories_free(struct histories *histories);
struct history *histories_find(const struct histories *histories, const char *name);

#endif
