/* A baseline: the races that a team has accepted for now. */
#ifndef ENVRACE_ACCEPT_BASELINE_H
#define ENVRACE_ACCEPT_BASELINE_H

#include "accept/baseline_file.h"
#include "accept/matching.h"

/* Whether FINDING, not yet rerun, is listed so that no rerun could make it a new race. */
bool baseline_settles(const struct baseline *baseline, const struct finding *finding);

/* Mark the races that BASELINE accepts. Notes in the report say what is new to a listed race, which
 * tests were taken as renamed and, with REVIEWS_ENTRIES, which entries are fixed or were not run.
 */
void baseline_judge(const struct baseline *baseline, const struct judging *judging,
                    bool reviews_entries);

enum baseline_change {
    BASELINE_ACCEPT, /* list every race that is not suppressed */
    BASELINE_PRUNE   /* list no race, party or lost lock that is not accepted already */
};

/* Write OLD to OUT, brought up to date, less only what the run shows to be gone. Notes in the
 * report name each entry that was dropped. Returns the number of entries. */
size_t baseline_update(const struct baseline *old, const struct judging *judging,
                       enum baseline_change change, FILE *out);

#endif
