/*
 * Which changes a control hides together.
 *
 * A test may turn a switch on only once it has moved a folder or a database. To hide the move alone
 * would show the switch beside the real place, as no plain run does. So a change to an inherited
 * value is hidden only with its companions: its writer's new variables, and its later changes.
 */
#ifndef ENVRACE_RERUN_BLAME_COMPANIONS_H
#define ENVRACE_RERUN_BLAME_COMPANIONS_H

#include "rerun/blame/suspicion.h"

/* Once all are accused, add the companions that are not: a control may lead a test to read them. */
void companions_add_unaccused(struct suspicion *suspicion);

/* Whether it is accused, or a test of the order may read another's change to it. */
bool companions_is_in_play(const struct suspicion *suspicion, size_t hidden);

/* HIDES, with the companions in play of all that it marks. The caller frees it. */
bool *companions_complete(const struct suspicion *suspicion, const bool *hides);

/* The same for that one resource. */
bool *companions_of(const struct suspicion *suspicion, size_t hidden);

#endif
