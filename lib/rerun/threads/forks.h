/* Forcing a fork to come while another thread holds an environment lock. */
#ifndef ENVRACE_RERUN_THREADS_FORKS_H
#define ENVRACE_RERUN_THREADS_FORKS_H

#include "rerun/settler.h"

/* Give each race of the kind RACE_FORK its verdict. */
void settle_forks(struct settler *settler);

/* The order for one that has no verdict. */
struct schedule forks_schedule(const struct race *race);

/* Whether RERUN, of such an order, brought the two together. */
bool forks_met(const struct rerun *rerun);

#endif
