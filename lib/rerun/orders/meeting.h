/* Whether, in a rerun, one test got at a resource while another depended on it. */
#ifndef ENVRACE_RERUN_ORDERS_MEETING_H
#define ENVRACE_RERUN_ORDERS_MEETING_H

#include "rerun/blame/suspicion.h"
#include "rerun/orders/rivalry.h"

enum meeting_kind {
    MEETING_NONE,
    MEETING_LEFTOVER, /* a read found what the other had left for good */
    MEETING_BESIDE,   /* a write came while the other was paused at a touch of the old value */
    MEETING_IN_WINDOW /* a touch came while the other had the resource changed */
};

/* Its touches are the rerun's. */
struct meeting {
    enum meeting_kind kind;
    const struct touch *write;
    const struct touch *other;
    int owner; /* the side whose window or pause it fell in */
};

/*
 * What RERUN shows of RIVALRY, whose sides' tests have OUTCOMES. A meeting is noted in the rivalry
 * and its verdict, as made by SCHEDULE.
 */
struct meeting meeting_observe(struct rivalry *rivalry, const struct rerun *rerun,
                               const struct outcome *const outcomes[2],
                               const struct schedule *schedule);

/* Accuse what MEETING met, if anything, of the failure of the test on RIVALRY's side VICTIM. Makes
 * *SUSPICION, for SCHEDULE, if it is NULL. */
void meeting_accuse(struct settler *settler, struct suspicion **suspicion,
                    const struct schedule *schedule, const struct rerun *rerun,
                    const struct rivalry *rivalry, struct meeting meeting, int victim);

#endif
