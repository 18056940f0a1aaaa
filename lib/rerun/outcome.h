/* What one rerun showed about each party of its schedule. */
#ifndef ENVRACE_RERUN_OUTCOME_H
#define ENVRACE_RERUN_OUTCOME_H

#include "analysis/races/race.h"
#include "rerun/runner.h"

/* A party's pause at the point of its step. */
struct pause {
    const struct access *point; /* NULL if it never got there, or was paused before the call */
    const struct access *call;  /* the same, in either case */
    uint32_t from;
    uint32_t inside_until;   /* it was still in the call */
    uint32_t adjacent_until; /* it had done nothing since but drop Rust's environment lock */
    const struct record_scheduler *release;
};

/* How a party that was blocked during another's pause came to go on. */
struct waking {
    const struct outcome *waker;         /* the paused party; NULL if nothing shows that */
    const struct record_scheduler *wake; /* the waker's */
    const struct access *paused_at;      /* the waker's call */
    bool is_direct;
    bool is_same_lock; /* direct, or handed on by others who waited for the same thing */
};

enum result {
    RESULT_NOT_RUN,
    RESULT_PASSED,
    RESULT_FAILED,
    RESULT_POISONED, /* it only met a mutex that another's panic had poisoned */
    RESULT_UNENDED   /* the process hung, crashed or exited while it ran */
};

struct outcome {
    const struct scheduled_party *scheduled;
    const struct party *party; /* in the rerun; NULL if it never appeared */
    struct pause pause;
    bool was_blocked;    /* while another was paused at its point */
    bool went_on_early;  /* from a pause, because the others were blocked or took too long */
    uint32_t first_turn; /* the seq at which its group was first let go */
    struct waking waking;
    enum result result; /* of its test, or else of the program */
};

/* Damage that counts as a test's failure. */
struct harm {
    const char *test; /* NULL: the program */
    struct damaged_file file;
};

struct rerun {
    const struct schedule *schedule;
    size_t number; /* from 1 */
    struct execution execution;
    uint64_t patience;
    const struct races *recorded;     /* by which it knows the set-ups; may be NULL */
    const struct image *image;        /* that took up the plan; may be NULL */
    struct outcome *outcomes;         /* beside schedule->parties */
    const struct access *first_point; /* just after which a party was paused; may be NULL */
    bool is_whole;                    /* the process ran to its proper end */
    bool gave_up;                     /* a pause ended because its time ran out */
    struct locksets *locksets;        /* these two are empty without an image */
    struct histories histories;
    struct map uses; /* by history and test */
    VEC(struct harm) harms;
};

/* Fill in the rest of RERUN from its schedule and execution. RECORDED is the process it repeats. */
void rerun_read(struct rerun *rerun, const struct image *recorded);
void rerun_forget(struct rerun *rerun);

/* What OUTCOME's test did with RESOURCE, or NULL. */
const struct use *rerun_use(const struct rerun *rerun, const struct outcome *outcome,
                            const char *resource);

/* TEST's; for NULL, the program's. */
enum result rerun_result(const struct rerun *rerun, const char *test);

/* In the rerun; NULL if it never appeared, or is a plain thread. */
static inline const struct party *outcome_test(const struct outcome *outcome)
{
    const struct party *party = outcome->party;
    return party && !party->is_test ? party->head->test : party;
}

static inline bool result_is_failure(enum result result)
{
    return result == RESULT_FAILED || result == RESULT_UNENDED;
}

static inline bool pause_holds(const struct pause *pause, const struct access *access)
{
    return pause->point && access->seq > pause->from && access->seq < pause->adjacent_until;
}

/* Whether OUTCOME's test ended while PAUSED was. */
static inline bool outcome_ran_in_pause(const struct outcome *outcome, const struct outcome *paused)
{
    const struct party *test = outcome->party;
    return test && test_has_ended(test) && test->ended < paused->pause.adjacent_until;
}

/* Whether ACCESS came only once PAUSE had run out of time, and at once then: a sign of spinning. */
bool rerun_was_stuck(const struct rerun *rerun, const struct pause *pause,
                     const struct access *access);

#endif
