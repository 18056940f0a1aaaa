/* Finding, for each touch, a write that it races with, without comparing all pairs. */
#ifndef ENVRACE_ANALYSIS_RACES_PAIRS_H
#define ENVRACE_ANALYSIS_RACES_PAIRS_H

#include "analysis/model/clocks.h"
#include "analysis/races/use.h"

enum pair_state {
    PAIR_CLEAR,
    PAIR_GUARDED,
    PAIR_DOUBTFUL,
    PAIR_RACING
};

struct pair_status {
    enum pair_state state;
    enum doubt doubt;
    const struct lock *lock; /* that guards the pair, or that the doubt is about */
};

/* A touch with the partner that it fares worst against. One of the two is a write. */
struct pair {
    const struct touch *touch;
    const struct touch *partner;
    struct pair_status status;
    bool by_thread; /* the parties are threads, not tests */
    bool observed;  /* the run itself showed the two meeting */
    uint8_t weight; /* these two are for sorting, which would else visit touches at random */
    uint32_t seq;
};

typedef VEC(struct pair) pair_list;
typedef VEC(const struct lock *) lock_list;

struct pairing {
    struct locksets *locksets;
    struct clocks *clocks;
    bool tests_overlap;
    bool for_memory;         /* names and values do not matter */
    bool writes_conflict;    /* with each other, and not only with the rest */
    bool ignores_call_locks; /* though for_memory, those of REACH_MEMORY keep nothing apart */
    uint64_t initial;
    lock_list *guards; /* gets the locks that guard a pair; may be NULL */
};

struct pair_status pairs_judge(const struct pairing *pairing, const struct touch *write,
                               const struct touch *other, bool by_thread);

/* Add a pair for each of TOUCHES, which are sorted, that is doubtful or racing. Unless for_memory,
 * they belong to one resource. */
void pairs_find(const struct pairing *pairing, const touch_list *touches, pair_list *pairs);

static inline const struct touch *pair_write(const struct pair *pair)
{
    return pair->touch->access->kind == ACCESS_KIND_WRITE ? pair->touch : pair->partner;
}

static inline const struct touch *pair_other(const struct pair *pair)
{
    return pair->touch->access->kind == ACCESS_KIND_WRITE ? pair->partner : pair->touch;
}

#endif
