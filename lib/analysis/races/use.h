/* What each party did with each resource that was changed. */
#ifndef ENVRACE_ANALYSIS_RACES_USE_H
#define ENVRACE_ANALYSIS_RACES_USE_H

#include "analysis/kinds.h"
#include "analysis/locks/lockset.h"

#define VALUE_UNKNOWN VALUE_PENDING

/* An access as it bears on one resource. A walk, a child or clearenv touches every variable. */
struct touch {
    const struct access *access;
    const char *name;
    const struct party *test; /* for a shared worker, a test that it may be working for */
    const struct access *child_read;
    uint64_t expected[2]; /* what it finds if no other test, or no other thread, interferes */
    enum doubt doubt;     /* that it leaves, whatever it is paired with */
    bool closes;      /* a write that ends its test's own change, and so stands for that change */
    bool is_unlikely; /* a child that was not seen to read it: only reruns try those */
};

typedef VEC(struct touch *) touch_list;

/* One test's touches of one resource. */
struct use {
    const struct party *test;
    const struct history *history;
    touch_list touches;
    struct touch *dependence; /* its surest read of what it found */
    struct touch *leftover;   /* the write by which it ends other than it found it */
    struct touch *set_up;     /* its write that is made once, for all tests */
    bool writes;              /* other than a set-up */
    bool walks_first;         /* it walked the environment before its dependence */
};

/* All that happened to one resource once there were threads. */
struct history {
    const char *name;
    uint64_t initial;
    uint64_t resting;             /* between tests: the initial value, or what is set up for all */
    uint32_t found_set_up_writes; /* how many a set-up makes that only reruns could show */
    touch_list touches;           /* by seq */
    VEC(struct use *) uses;
};

/* Work out the rest of USE from its touches. FIRST_WALK is its test's, or NULL. */
void use_complete(struct use *use, const struct access *first_walk);

/* The touch that ACCESS makes on behalf of TEST, or NULL. */
const struct touch *history_touch(const struct history *history, const struct access *access,
                                  const struct party *test);

/* Equal for the reads that one function makes at one place, whoever calls it, in any run of the
 * same binaries. */
uint64_t read_place(const struct access *read);

/* ACCESS as it bears on the environment's memory. */
static inline struct touch touch_of_access(const struct access *access)
{
    bool is_named = access->kind != ACCESS_KIND_CHILD && *access->name;
    return (struct touch){
        .access = access, .name = is_named ? access->name : "environ", .test = access->test};
}

/* Whether no one can see what the reader makes of the value. */
static inline bool touch_is_possible(const struct touch *touch)
{
    return touch->doubt == DOUBT_POSSIBLE_READ || touch->doubt == DOUBT_CACHED ||
           touch->doubt == DOUBT_WORKER;
}

static inline bool touch_is_set_up(const struct touch *touch)
{
    return touch->doubt == DOUBT_ONCE;
}

/* setenv without overwrite only looks, unless its party could have found the name unset. */
static inline bool touch_writes(const struct touch *touch, bool by_thread)
{
    const struct access *access = touch->access;
    return access->kind == ACCESS_KIND_WRITE &&
           (!(access->flags & ACCESS_KEEPS_OLD) || touch->expected[by_thread] == VALUE_UNSET);
}

/* Whether its test makes TOUCH in every run, whichever others run. */
static inline bool touch_is_own(const struct touch *touch)
{
    return !touch_is_set_up(touch) && touch->doubt != DOUBT_CACHED && touch->doubt != DOUBT_WORKER;
}

/* Whether TOUCH is a write that its test makes for itself. */
static inline bool touch_changes(const struct touch *touch)
{
    return touch_writes(touch, false) && !touch_is_set_up(touch);
}

/* What it writes, or expects to read. */
static inline uint64_t touch_value(const struct touch *touch, bool by_thread)
{
    return touch_writes(touch, by_thread) ? touch->access->value : touch->expected[by_thread];
}

static inline const struct party *touch_party(const struct touch *touch, bool by_thread)
{
    return by_thread || !touch->test ? &touch->access->thread->self : touch->test;
}

int compare_touches(const void *left, const void *right); /* of two struct touch *, by seq */

#endif
