/* The races of one image, and what they were found from. */
#ifndef ENVRACE_ANALYSIS_RACES_RACE_H
#define ENVRACE_ANALYSIS_RACES_RACE_H

#include "analysis/races/history.h"
#include "analysis/races/pairs.h"

enum {
    RACE_ID_BYTES = 8
};

/* All pairs of one kind on one resource; for RACE_MEMORY, at one reading call site. */
struct race {
    char id[RACE_ID_BYTES];
    enum race_kind kind;
    const struct races *among;
    const char *name;
    const struct history *history; /* NULL if no party changed the resource of that name */
    pair_list pairs;               /* the most telling first */
    enum pair_state state;
    bool observed;
    enum dangling_cause dangling_cause; /* RACE_DANGLING */
};

typedef VEC(struct race *) race_list;

struct races {
    const struct image *image;
    struct locksets *locksets;
    struct clocks *clocks;
    bool tests_overlap;
    struct histories histories;
    race_list all;
    race_list standalone; /* of the kinds that concern no value: RACE_FORK and RACE_DANGLING */
    struct map guards;    /* by history: the lock_list that guards some of its pairs */
    struct arena arena;
};

extern const char *const race_kind_names[RACE_KINDS];

struct pairing races_pairing(const struct races *races, bool for_memory);

/* An id is made from IDENTITY, or for NULL from the resource's first writer. */
void race_make_id(const struct races *races, enum race_kind kind, const char *name,
                  const char *identity, char id[RACE_ID_BYTES]);

/* A race of PAIRS, which it takes over, or NULL if there are none. */
struct race *race_make(struct races *races, enum race_kind kind, const char *name, pair_list *pairs,
                       const char *identity);

/* Whether all that keeps RACE in doubt is what its readers make of the value. */
bool race_is_only_possible(const struct race *race);

static inline bool race_kind_concerns_value(enum race_kind kind)
{
    return kind != RACE_MEMORY && kind != RACE_FORK && kind != RACE_DANGLING;
}

#endif
