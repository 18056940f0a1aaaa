/* Two tests that use one resource, of which one or both change it for a while. */
#ifndef ENVRACE_RERUN_ORDERS_RIVALRY_H
#define ENVRACE_RERUN_ORDERS_RIVALRY_H

#include "rerun/settler.h"

enum rivalry_state {
    RIVALRY_OPEN,
    RIVALRY_MET,      /* one got in while the other depended on the resource */
    RIVALRY_APART,    /* each was shut out wherever the other needs that */
    RIVALRY_ABSENT,   /* a possible read did not come about */
    RIVALRY_UNSETTLED /* it could not be tried, or need not be */
};

/* One call of a touch. */
struct site {
    const struct touch *touch;
    uint32_t repeat;   /* which of its calls, from 0 */
    uint32_t position; /* among all calls of its use that touch_is_own() */
};

typedef VEC(struct site) site_list;

/* One test's part in it. */
struct side {
    const struct use *use;
    site_list needs; /* where the other must be shut out: its windows, and touches with no lock */
    size_t next;     /* the first of those that no rerun has covered */
    struct site exposed; /* the one after which the other got in */
    uint32_t rereads[2]; /* after which of its reads, in a rerun, it read a changed value again */
    bool has_window;
    bool has_every_turn; /* of its loops, among its needs */
    bool was_shown;      /* the other saw its change, or changed the resource under it */
};

struct rivalry {
    const struct history *history;
    enum race_kind kind; /* RACE_VALUE or RACE_INHERIT */
    struct verdict *verdict;
    struct side sides[2];      /* the first has a window */
    struct pair_status status; /* the worst that the recording shows */
    struct witness witness;    /* and its touches */
    bool is_possible;          /* all that it rests on is a possible read */
    bool is_unlikely;
    enum rivalry_state state;
    const char *guard;
    const char *reason;
    enum doubt doubt;
};

typedef VEC(struct rivalry *) rivalry_list;

/* They live as long as SETTLER, once rivalries_free() has freed their parts. */
rivalry_list rivalries_find(struct settler *settler);

/* SEEN, a rerun's, is a read that the recording lacks. Add its rivalries with HISTORY's writers. */
void rivalries_reveal(struct settler *settler, rivalry_list *rivalries,
                      const struct history *history, const struct touch *seen);

/* The turns of its loops turn out not to be alike, so a few cannot stand for all. UNCOUNTED is how
 * many the recording lacks. */
void rivalry_try_every_turn(struct settler *settler, struct rivalry *rivalry, int side,
                            uint32_t uncounted);

/* Tell each one's verdict how it ended. */
void rivalries_conclude(struct settler *settler, const rivalry_list *rivalries);
void rivalries_free(rivalry_list *rivalries);

/* Whether TOUCH has a part in a rivalry of KIND. */
bool rivalry_counts(enum race_kind kind, const struct touch *touch);

/* Whether its test makes TOUCH in every run, whichever others run. */
static inline bool touch_is_own(const struct touch *touch)
{
    return !touch_is_set_up(touch) && touch->doubt != DOUBT_CACHED && touch->doubt != DOUBT_WORKER;
}

static inline uint32_t use_own_calls(const struct use *use)
{
    uint32_t calls = 0;
    for (size_t i = 0; use && i < use->touches.count; i++)
        calls += touch_is_own(use->touches.items[i]) ? use->touches.items[i]->access->calls : 0;
    return calls;
}

/* Whether TOUCH is a write that its test makes for itself. */
static inline bool touch_changes(const struct touch *touch)
{
    return touch_writes(touch, false) && !touch_is_set_up(touch);
}

/* What USE's test has made of its resource once it has passed the access at SEQ. */
uint64_t use_value_after(const struct use *use, uint32_t seq);

/* The touch of RECORDED that SEEN, of a rerun, repeats; else one of its sort; else NULL. */
const struct touch *use_counterpart(const struct use *recorded, const struct touch *seen);

#endif
