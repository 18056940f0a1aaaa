/* Sorting an image's accesses into the history of each resource that was changed. */
#ifndef ENVRACE_ANALYSIS_RACES_HISTORY_H
#define ENVRACE_ANALYSIS_RACES_HISTORY_H

#include "analysis/races/use.h"

struct histories {
    VEC(struct history *) all;
    struct map by_name;
    bool are_cut; /* there were too many walks and children to pair them all */
    struct arena arena;
};

void histories_gather(struct histories *histories, const struct image *image,
                      struct locksets *locksets);
void histories_free(struct histories *histories);
struct history *histories_find(const struct histories *histories, const char *name);

#endif
