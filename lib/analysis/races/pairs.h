/* Finding, for each access, a write that it races with, without comparing all pairs. */
#ifndef ENVRACE_ANALYSIS_RACES_PAIRS_H
#define ENVRACE_ANALYSIS_RACES_PAIRS_H

#include "analysis/locks/lockset.h"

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

/* An access with the partner that it fares worst against. One of the two is a write. */
struct pair {
    struct access *access;
    struct access *partner;
    struct pair_status status;
    bool by_thread; /* the parties are threads, not tests */
    bool observed;
    uint8_t weight; /* these two are for sorting, which would else visit accesses at random */
    uint32_t seq;
};

typedef VEC(struct pair) pair_list;

/* The run itself showed PAIR's access meeting PARTNER. */
static inline void pair_observe(struct pair *pair, struct access *partner,
                                struct pair_status status)
{
    pair->partner = partner;
    pair->status = status;
    pair->observed = true;
}

struct pairing {
    bool for_memory;           /* names and values do not matter */
    bool writes_conflict;      /* with each other, and not only with the rest */
    struct variable *variable; /* gets the guards that are found; may be NULL */
};

/* A read's value here is the one that it expects. */
uint64_t pairs_value(const struct access *access);

struct pair_status pairs_judge(const struct pairing *pairing, struct access *write,
                               struct access *other, bool by_thread);

/*
 * Add a pair for each of ACCESSES, which are sorted, that is doubtful or racing. Unless for_memory,
 * they belong to one variable, and its reads get their expected values.
 */
void pairs_find(const struct pairing *pairing, const access_list *accesses, pair_list *pairs);

/* What the variable held before any test changed it. */
uint64_t pairs_initial_value(const access_list *accesses);

#endif
