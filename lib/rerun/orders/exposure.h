/* The main experiment: one test is paused at a call while its rivals run. */
#ifndef ENVRACE_RERUN_ORDERS_EXPOSURE_H
#define ENVRACE_RERUN_ORDERS_EXPOSURE_H

#include "rerun/experiment.h"
#include "rerun/orders/gates.h"

struct exposure {
    struct scripts *scripts;
    struct gates *gates;
    struct script *lead;
    struct call *call;
    VEC(struct contest *) contests;
    VEC(bool) asked_for_call; /* beside them: else the call only comes before its own */
    bool expects_block;
    bool is_closed;   /* to more rivals */
    struct map usage; /* by history: whether a rival uses it, or writes it */
};

typedef VEC(struct exposure *) exposure_list;

/* CONTEST's rival joins one of EXPOSURES from FIRST on, or a new one like WANTED. */
void exposures_add(exposure_list *exposures, size_t first, struct exposure wanted,
                   struct contest *contest, bool asked_for_call);

/* RIVAL passed in EXPERIMENT's RERUN, all within LEAD's pause at CALL, beside other paused tests.
 */
void exposure_note_pass(struct scripts *scripts, struct contest *contest, struct call *call,
                        const struct experiment *experiment, const struct rerun *rerun,
                        const struct outcome *lead, const struct outcome *rival);

/* Run them with their controls, and empty the list. */
void exposures_run(struct settler *settler, exposure_list *exposures);

#endif
