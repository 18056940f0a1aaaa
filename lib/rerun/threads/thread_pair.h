/* One party is paused at a touch, and others try to make theirs: for threads, and for memory. */
#ifndef ENVRACE_RERUN_THREADS_THREAD_PAIR_H
#define ENVRACE_RERUN_THREADS_THREAD_PAIR_H

#include "rerun/outcome.h"
#include "rerun/threads/schedules.h"

enum thread_pair_kind {
    THREADS_PAUSED_ABSENT,  /* it never made the access that it was to be paused at */
    THREADS_RUNNING_ABSENT, /* the other made no conflicting access from then on */
    THREADS_UNEXPLAINED,    /* it did, once the pause was over, and nothing shows why it waited */
    THREADS_STUCK,          /* it got nowhere during the pause, and on as soon as that ended */
    THREADS_GUARDED,        /* it was blocked until the paused party woke it */
    THREADS_MET_POSSIBLY,   /* it got in, with a read whose use cannot be seen */
    THREADS_MET,
};

/* What one rerun showed. */
struct thread_pair {
    enum thread_pair_kind kind;
    const char *guard; /* lives as long as the rerun */
    bool is_one_way;
    uint32_t write_seq; /* of the write that was met */
};

/* What RERUN, of an order for RACE, shows of two of its parties. */
struct thread_pair thread_pair_judge(const struct rerun *rerun, const struct race *race,
                                     const struct outcome *paused, const struct outcome *running);

#endif
