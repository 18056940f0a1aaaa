/* What the trace of a directed run shows about each party that faced the paused one. */
#ifndef ENVRACE_RERUN_OUTCOME_H
#define ENVRACE_RERUN_OUTCOME_H

#include "rerun/schedules.h"

enum outcome_kind {
    OUTCOME_LEAD_ABSENT,  /* the lead never made the access that it was to be paused at */
    OUTCOME_OTHER_ABSENT, /* the other made no conflicting access from then on */
    OUTCOME_UNEXPLAINED,  /* it did, once the lead had moved on, and nothing shows why it waited */
    OUTCOME_STUCK,        /* it got nowhere during the pause, and on as soon as that ended */
    OUTCOME_UNSEEN,  /* a child got the changed value, but whether it reads it cannot be seen */
    OUTCOME_GUARDED, /* it was blocked until the lead woke it */
    OUTCOME_CONFIRMED,
};

struct outcome {
    enum outcome_kind kind;
    const char *guard; /* lives as long as the rerun's model */
    bool is_one_way;   /* it would hold the other back whenever that arrived, unlike a lock */
};

/* A leak does not reach a test that sets or removes the variable first. */
extern const struct outcome outcome_own_reset;

/* MODEL is a run under SCHEDULE, which was made for RACE; all three must outlive the result. */
struct performance *performance_read(struct model *model, const struct race *race,
                                     const struct schedule *schedule, uint64_t patience);
void performance_free(struct performance *performance);

/* Whether a process took up the plan and found its lead. */
bool performance_was_cast(const struct performance *performance);

/* Whether a pause ended because its time ran out. */
bool performance_gave_up(const struct performance *performance);

/* Whether the lead used the race's variable inside a Once. */
bool performance_lead_ran_once(const struct performance *performance);

/* Whether the lead removed the race's variable before it came to depend on it. */
bool performance_lead_began_by_removing(const struct performance *performance);

/* OTHER is one of the schedule's. */
struct outcome performance_outcome(struct performance *performance, const struct party *other);

#endif
