/* Finding which of a suspicion's resources matter to its failures, by hiding some of them. */
#ifndef ENVRACE_RERUN_BLAME_CULPRITS_H
#define ENVRACE_RERUN_BLAME_CULPRITS_H

#include "rerun/blame/suspicion.h"

/* Dismiss the victims whose failure the resources already blamed for it explain. False if none
 * is left. */
bool culprits_may_be_new(struct settler *settler, struct suspicion *suspicion);

/* Mark the culprits that matter, and dismiss the victims that have no new one. */
void culprits_find(struct settler *settler, struct suspicion *suspicion);

/* The failure has not come again, so only the trials can tell anything, and of all at once. */
void culprits_mark_all(struct settler *settler, struct suspicion *suspicion);

/* Append the schedule in which the victims should pass. */
void culprits_control(const struct suspicion *suspicion, struct schedule *schedule);

#endif
