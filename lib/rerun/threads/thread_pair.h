/* One party is paused at a touch, and others try to make theirs: for threads, and for memory. */
#ifndef ENVRACE_RERUN_THREADS_THREAD_PAIR_H
#define ENVRACE_RERUN_THREADS_THREAD_PAIR_H

#include "rerun/outcome.h"
#include "rerun/threads/schedules.h"

enum duel_kind {
    DUEL_LEAD_ABSENT,  /* the lead never made the access that it was to be paused at */
    DUEL_RIVAL_ABSENT, /* the rival made no conflicting access from then on */
    DUEL_UNEXPLAINED,  /* it did, once the lead had moved on, and nothing shows why it waited */
    DUEL_STUCK,        /* it got nowhere during the pause, and on as soon as that ended */
    DUEL_GUARDED,      /* it was blocked until the lead woke it */
    DUEL_MET_POSSIBLY, /* it got in, with a read whose use cannot be seen */
    DUEL_MET,
};

struct duel {
    enum duel_kind kind;
    const char *guard; /* lives as long as the rerun */
    bool is_one_way;
    uint32_t write_seq; /* of the write that was met */
};

/* What RERUN, of an order for RACE, shows of two of its parties. */
struct duel duel_judge(const struct rerun *rerun, const struct race *race,
                       const struct outcome *lead, const struct outcome *rival);

#endif
