/* What the experiments on one recorded process share. */
#ifndef ENVRACE_RERUN_SETTLER_H
#define ENVRACE_RERUN_SETTLER_H

#include "rerun/blame/precedents.h"
#include "rerun/outcome.h"
#include "rerun/recording.h"
#include "rerun/worlds/worlds.h"

enum {
    DEEPEST = 16 /* of the search */
};

struct order_tried {
    const char *description;
    enum result result;
};

struct settle_options {
    bool command_failed;
    unsigned depth; /* to search every test to; 0 for as deep as is cheap */

    /* False for a race that needs no verdict. May be NULL. */
    bool (*wants)(void *context, const struct race *race);
    void *context;

    const char *only_resource; /* may be NULL */
    const char *only_test;     /* may be NULL; ORDERS then gets those that it took part in */
    VEC(struct order_tried) orders;
};

typedef VEC(const struct use *) use_list;
typedef VEC(struct suspicion *) suspicion_list;

struct settler {
    struct recording *recording;
    struct runner *runner;
    struct tasks *tasks;
    struct settle_options *options;
    const struct image *image;
    struct races *races;
    struct worlds worlds;

    enum run_result stop; /* RUN_MADE while reruns can be made */
    struct error obstacle;
    const char *resource; /* these two are for showing progress */
    struct workload workload;

    suspicion_list raised; /* by the conclusion in hand */
    struct map dismissals; /* by test */
    struct map explained;  /* failures that known races explain, by test and culprits */
    struct precedents precedents;
    struct map probed;      /* by reader: it has been run first, to make precedents */
    struct map fails_alone; /* by reader */
    struct map came_early;  /* the tests that have passed ahead of any that could fill a cache */
    touch_list moved_reads; /* that they then made and the recording lacks, or the reverse */
    struct map uses_by_test;
    struct map depths;     /* by resource */
    struct map verdicts;   /* by history and kind */
    struct map is_settled; /* by history: whether it has recorded races, and none is wanted */
    struct arena arena;
};

/* Whether a hang needs a long run to be believed. */
enum time_limit {
    LIMIT_SHORT,
    LIMIT_SURE
};

/*
 * Run the process under SCHEDULE, with PATIENCE times the usual time for a step. NULL once no more
 * reruns can be made.
 */
struct rerun *settler_run(struct settler *settler, const struct schedule *schedule,
                          unsigned patience, enum time_limit limit);
void settler_release(struct settler *settler, struct rerun *rerun);

/* Take up RACES, in place of any earlier ones of the same process. */
void settler_take_races(struct settler *settler, struct races *races);
void settler_free(struct settler *settler);

/* In nanoseconds. pytest may take long to collect its tests, however few of them are to run. */
uint64_t settler_time_before_tests(const struct settler *settler);

/* The first of TOUCHES that a test writes for itself, or NULL. The second takes only one that moves
 * HISTORY's resource from its usual value. */
const struct touch *first_write_among(const touch_list *touches);
const struct touch *first_change_among(const touch_list *touches, const struct history *history);

/* OUTCOME's test, as recorded. */
static inline const struct party *settler_test(const struct settler *settler,
                                               const struct outcome *outcome)
{
    return image_test(settler->image, outcome->scheduled->test);
}

/* The second returns NULL if the recording has none. */
const use_list *settler_uses(struct settler *settler, const struct party *test);
const struct use *settler_use(struct settler *settler, const struct party *test,
                              const char *resource);
bool settler_test_writes(struct settler *settler, const struct party *test);
struct verdict *settler_verdict(struct settler *settler, enum race_kind kind,
                                const struct history *history);

/* The search has covered every view of HISTORY's resource up to DEPTH. */
void settler_note_depth(struct settler *settler, const struct history *history, unsigned depth);

/* 0 if VERDICT's race is not of a kind that the search settles. */
unsigned settler_depth(const struct settler *settler, const struct verdict *verdict);

/* Whether a value race on HISTORY's resource is known to fail a test. */
bool settler_resource_fails(const struct settler *settler, const struct history *history);

bool settler_wants_race(const struct settler *settler, const struct race *race);
bool settler_wants_history(const struct settler *settler, const struct history *history);

/* Whether an order between the two, either of which may be NULL, was asked for. */
bool settler_wants_tests(const struct settler *settler, const struct party *one,
                         const struct party *other);

/* WITNESS was not settled because the reruns had to stop. */
void settler_leave_untried(struct settler *settler, struct verdict *verdict, struct witness witness,
                           enum doubt doubt);

#endif
