/* Running many small schedules in few processes. Those that share a process run one after another.
 */
#ifndef ENVRACE_RERUN_EXPERIMENT_H
#define ENVRACE_RERUN_EXPERIMENT_H

#include "rerun/settler.h"

enum {
    MOST_IN_CROWD = 64,                  /* tests that run side by side */
    MOST_NANOSECONDS_IN_TURN = 100000000 /* beyond that, two processes side by side are quicker */
};

/* Tests that run one at a time need no thread each, and their harness may be slow to start. */
static inline size_t most_in_crowd(const struct image *image)
{
    return image->harness->tests_overlap ? MOST_IN_CROWD : 16 * MOST_IN_CROWD;
}

/* Whether SCHEDULE, whose tests run one after another, should get no more of them. */
static inline bool turns_are_enough(const struct settler *settler, const struct schedule *schedule)
{
    return schedule->parties.count >= most_in_crowd(settler->image) ||
           schedule->all_parties > MOST_NANOSECONDS_IN_TURN + settler_time_before_tests(settler);
}

/* What an experiment is to settle, and so what stays unproven if the reruns stop before it. */
struct question {
    struct verdict *verdict; /* NULL if a ledger keeps track of that */
    struct witness witness;
    enum doubt doubt;
    bool is_clear_as_recorded; /* so that a binary which cannot be run again leaves no doubt */
};

struct experiment {
    struct schedule schedule; /* its last steps see every party to its end */
    const char *resource;
    const char *description; /* of the order, if settle_options.only_test is set; may be NULL */
    unsigned patience;       /* a multiple of the usual; 0 is 1 */
    bool is_alone;           /* it needs a process of its own */
    bool is_tidy;            /* its tests are expected to undo what they normally undo */
    bool expects_hang;
    bool goes_first; /* what it shows may make others needless */
    struct question question;
    bool is_concluded;

    /* Asked just before it would run. If so, it is dropped. May be NULL. */
    bool (*can_wait)(struct settler *settler, const struct experiment *experiment);

    /* Not called if the reruns stop first. OUTCOMES lie beside its own parties. */
    void (*conclude)(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes);
    void *context;
};

typedef VEC(struct experiment) experiment_list;

/* Add one like LIKE in which FIRST runs, and then SECOND unless that is NULL. */
void experiments_add_turns(experiment_list *experiments, struct experiment like,
                           const struct party *first, const struct party *second);

/*
 * Add as many like LIKE as it takes for all of CROWD to run side by side, while PAUSED stands at
 * STEP. That is their first party, unless it is NULL. Frees CROWD.
 */
void experiments_add_crowds(const struct settler *settler, experiment_list *experiments,
                            struct experiment like, const struct party *paused, struct step step,
                            party_list *crowd);

/* Conclude each of EXPERIMENTS, and empty the list. */
void experiments_run(struct settler *settler, experiment_list *experiments);

/* Gets the suspicions that conclusions raise. */
struct court {
    suspicion_list waiting;
    bool is_in_session;

    /* Try them all. It is called early if that can go on beside the other experiments. */
    void (*sit)(struct settler *settler, struct court *court);

    /* Called once if only slow experiments are left, and no suspicion. May be NULL. */
    void (*meanwhile)(void *context);
    void *context;
};

/* The same for experiments that may raise suspicions. */
void experiments_run_before(struct settler *settler, experiment_list *experiments,
                            struct court *court);

/* As arena_format(), but NULL if nobody asked for descriptions. */
#define DESCRIBE_ORDER(settler, ...)                                                               \
    ((settler)->options->only_test ? arena_format(&(settler)->image->model->arena, __VA_ARGS__)    \
                                   : NULL)

#endif
