/* Telling a race's failures from chance, by forced runs and controls in equal numbers. */
#ifndef ENVRACE_RERUN_BLAME_TRIALS_H
#define ENVRACE_RERUN_BLAME_TRIALS_H

#include "rerun/blame/suspicion.h"

/* Run as many pairs as a clean proof takes, and prove or dismiss the victims that this allows.
 * False if none was open. */
bool trials_run(struct settler *settler, const suspicion_list *suspicions);

/* Whether controls have shown that VICTIM's test fails by chance. */
bool trials_show_chance(struct settler *settler, const struct victim *victim);

/* Whether it has failed every control, in more than one order. */
bool trials_seem_futile(struct settler *settler, const struct victim *victim);

#endif
