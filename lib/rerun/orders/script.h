/* The calls at which one test can be paused, and the rivals that it has yet to face at each. */
#ifndef ENVRACE_RERUN_ORDERS_SCRIPT_H
#define ENVRACE_RERUN_ORDERS_SCRIPT_H

#include "rerun/orders/rivalry.h"

#define SLOW_NANOSECONDS 100000000

struct call {
    const struct touch *touch;
    uint32_t repeat;
    struct step step;
    uint64_t signature;
    size_t changes; /* how many resources its test has changed by then */
    unsigned misses;
    bool is_absent; /* its test does not make it when it is run again */
};

/* One side of a rivalry. */
struct stake {
    struct rivalry *rivalry;
    int side;
};

/* All that one test, as the lead, has at stake against another. */
struct contest {
    struct script *lead;
    struct script *rival;
    VEC(struct stake) stakes;
    size_t next_state;
    unsigned attempts; /* in a row that showed nothing */
    unsigned times_stuck;
    bool was_tried;
    bool was_blocked;
    bool resists_screening;
};

struct script {
    const struct party *test;
    VEC(struct call *) states; /* its writes that leave something changed, the fullest first */
    VEC(struct contest *) contests;
    size_t states_to_face; /* as a possible reader */
    bool writes;
    bool has_more_states;
    bool writes_on_own_thread;
    bool has_worker; /* a thread that it starts may serve other tests, so it leads alone */
    bool was_probed; /* one rival has stood for all that take the same known lock */
    bool is_racing;
    bool may_be_slow; /* as recorded, where it may have had to wait */
    bool is_slow;     /* even in a rerun, with nothing to wait for */
    bool awaits_screening;
    bool passed_screening;
    bool failed_screening;
};

struct scripts {
    struct settler *settler;
    rivalry_list *rivalries;
    VEC(struct script *) all; /* the likeliest to fail a test first */
    struct map by_test;
    struct map contests; /* by lead and rival */
    struct map revealed; /* by test and history */
    struct map calls;    /* by access and repeat */
    struct map faced;    /* by contest and view */
    struct map shown;    /* by rival, history and value */
    struct map glimpsed; /* by rival and history: it has run beside some change of that */
};

void scripts_build(struct scripts *scripts, struct settler *settler, rivalry_list *rivalries);
void scripts_free(struct scripts *scripts);

/* Take up what the test of OUTCOME read in RERUN, but not in the recording. */
void scripts_reveal(struct scripts *scripts, const struct rerun *rerun,
                    const struct outcome *outcome);

/* NULL if LEAD has nothing at stake against RIVAL. */
struct contest *scripts_contest(const struct scripts *scripts, const struct script *lead,
                                const struct script *rival);

struct script *scripts_of(struct scripts *scripts, const struct party *test);
struct call *scripts_call(struct scripts *scripts, const struct touch *touch, uint32_t repeat);

/* Add SCRIPT's test to SCHEDULE as a new group that can be paused at CALL. Returns it. */
uint32_t script_enter(const struct script *script, const struct call *call,
                      struct schedule *schedule);

static inline bool call_was_reached(const struct call *call, const struct outcome *outcome)
{
    return outcome->pause.point && access_signature(outcome->pause.point) == call->signature;
}

/*
 * Whether OUTCOME's test paused at CALL. If not, the call is mended for another try, or is found
 * absent. A test that runs a Once, or finds no leftover, counts its calls otherwise.
 */
bool call_check(struct call *call, const struct rerun *rerun, const struct outcome *outcome,
                bool was_alone);

/* The next state that CONTEST's rival has yet to be shown, or NULL. */
struct call *contest_next_state(struct scripts *scripts, struct contest *contest);
void contest_note_state(struct scripts *scripts, const struct contest *contest,
                        const struct call *call);

/* Whether STAKE's race fails a test already, and CONTEST's rival is not worth more reruns for it.
 */
bool contest_has_answer(const struct scripts *scripts, const struct contest *contest,
                        const struct stake *stake);

/* The rival ran from start to end in the state at CALL. */
void contest_note_values(struct scripts *scripts, const struct contest *contest,
                         const struct call *call);

static inline struct side *stake_side(const struct stake *stake)
{
    return &stake->rivalry->sides[stake->side];
}

/* Whether its side's next need is CALL. */
static inline bool stake_is_due_at(const struct stake *stake, const struct call *call)
{
    const struct side *side = stake_side(stake);
    const struct site *need =
        side->next < side->needs.count ? &side->needs.items[side->next] : NULL;
    return need && need->touch->access == call->touch->access && need->repeat == call->repeat;
}

static inline bool call_precedes(const struct call *call, const struct call *other)
{
    uint32_t own = call->touch->access->seq, others = other->touch->access->seq;
    return own < others || (own == others && call->repeat < other->repeat);
}

/* Whether its side has the resource changed once it has passed CALL. */
bool stake_is_changed_at(const struct stake *stake, const struct call *call);

#endif
