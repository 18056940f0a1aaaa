/* Finding, for each access, a write that it races with, without comparing all pairs. */
#ifndef ENVRACE_ANALYSIS_RACES_PAIRS_H
#define ENVRACE_ANALYSIS_RACES_PAIRS_H

#include "analysis/locks/lockset.h"

enum standing {
    STANDING_CLEAR,
    STANDING_GUARDED,
    STANDING_DOUBTFUL,
    STANDING_RACING
};

struct judgement {
    enum standing standing;
    enum doubt doubt;
    const struct lock *lock; /* that guards the pair, or that the doubt is about */
};

/* An access with the partner that it fares worst against. One of the two is a write. */
struct claim {
    struct event *event;
    struct event *partner;
    struct judgement judgement;
    bool by_thread; /* the parties are threads, not tests */
    bool observed;
    uint8_t weight; /* these two are for sorting, which would else visit events at random */
    uint32_t seq;
};

typedef VEC(struct claim) claim_list;

/* The run itself showed CLAIM's event meeting PARTNER. */
static inline void claim_observe(struct claim *claim, struct event *partner,
                                 struct judgement judgement)
{
    claim->partner = partner;
    claim->judgement = judgement;
    claim->observed = true;
}

struct pairing {
    bool for_memory;           /* names and values do not matter */
    bool writes_conflict;      /* with each other, and not only with the rest */
    struct variable *variable; /* gets the guards that are found; may be NULL */
};

/* A read's value here is the one that it expects. */
uint64_t pairs_value(const struct event *event);

struct judgement pairs_judge(const struct pairing *pairing, struct event *write,
                             struct event *other, bool by_thread);

/*
 * Add a claim for each of EVENTS, which are sorted, that is doubtful or racing. Unless for_memory,
 * they belong to one variable, and its reads get their expected values.
 */
void pairs_find(const struct pairing *pairing, const event_list *events, claim_list *claims);

/* What the variable held before any test changed it. */
uint64_t pairs_baseline(const event_list *events);

#endif
