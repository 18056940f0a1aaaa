/* Finding the races of one image. */
#ifndef ENVRACE_ANALYSIS_RACES_RACES_H
#define ENVRACE_ANALYSIS_RACES_RACES_H

#include "analysis/races/race.h"

/* FACTS and SET_UPS may be NULL. SEQUENTIAL: the suite is meant to run one test at a time. */
struct races *races_find(const struct image *image, const owner_facts *facts,
                         const set_up_facts *set_ups, bool sequential);
void races_free(struct races *races);

/* One race for each call site that only possibly reads the resources of POSSIBLE. */
race_list races_fold_by_reader(struct races *races, const race_list *possible);

#endif
