/*
 * What each test does with the resources that change, as far as runs have shown it.
 *
 * A test's calls may depend on what its reads return, so its script is a tree. Each run adds one
 * path. Where no run has gone, the test is expected to keep to the path that it was on.
 *
 * A set-up is mostly left out, and its value stands for no change. But where the resource has other
 * writes, it matters when the set-up is made. The resource is then CONTESTED, and the set-up is a
 * write in the path of each test that asks for it, which only the first to get there makes.
 */
#ifndef ENVRACE_RERUN_SEARCH_SCRIPT_H
#define ENVRACE_RERUN_SEARCH_SCRIPT_H

#include "rerun/settler.h"

/* A resource is known by its place among the recording's histories. */
#define EVERY_RESOURCE UINT32_MAX

/* hash_mix() by itself takes any two equal numbers to 0. */
static inline uint64_t hash_pair(uint64_t one, uint64_t other)
{
    return hash_mix(hash_mix(UINT64_C(0x243f6a8885a308d3), one), other);
}

struct call_lock {
    uint64_t key;
    const char *name; /* may be NULL */
    bool is_recorded;
    bool is_shared;
    bool is_sure;               /* else it only suggests that another test will be blocked */
    const struct call *kept_to; /* the next call, if one hold spans both */
};

/* One turn of one place in one test, which is the same in every run. A write's call also stands
 * for the value that it gives, and NULL for the value that a resource has between tests or, if
 * it is contested, before them. */
struct call {
    struct script *script;
    uint64_t site;
    uint32_t resource;
    const struct touch **touches; /* in the recording's terms; see call_touch() */
    bool writes;
    bool is_leftover;      /* with nothing forced, its test ends with this value set */
    uint64_t print;        /* equal for values that are known to be equal */
    uint64_t digest;       /* of what it writes where its test has met no other's value; or 0 */
    uint64_t set_up;       /* 0, or equal for the same write of a set-up, whoever makes it */
    uint32_t shared_calls; /* those before it that only the first test in a process makes */
    VEC(struct call_lock) locks;
    bool has_waited; /* these two: it is in a wait, on one side or the other; see lock_span.h */
    bool ends_wait;
};

/* A call in one path. */
struct move {
    struct call *call;
    const struct call *value;   /* that it writes, which may be another test's that it had saved */
    struct step after;          /* POINT_END if its test cannot be paused there */
    uint32_t arrivals;          /* the ordinal of a pause just before it, or 0 */
    const struct party *thread; /* the recorded one that makes it after its test's end, or NULL */
    uint32_t last_creation; /* the ordinal of the last file that it makes before its next, or 0 */
    bool is_last;           /* else the next move follows it in memory */
    bool goes_on;           /* a writer that stopped here would show nothing new */
};

struct path {
    const struct move *moves;
    size_t count;
};

struct position {
    const struct path *path;
    size_t next;
    uint64_t branch; /* stands for all that the reads so far returned */
};

enum usage {
    USAGE_READS = 1 << 0,
    USAGE_WRITES = 1 << 1,
    USAGE_CHANGES = 1 << 2, /* to another value than it has between tests */
    USAGE_LEAVES = 1 << 3,
    USAGE_STEERED = 1 << 4,     /* what it finds there has a part in what it writes elsewhere */
    USAGE_STEERED_OFF = 1 << 5, /* it then wrote something that the recording has no history of */
    USAGE_SETS_UP = 1 << 6
};

struct script {
    const struct party *test;
    const struct path *usual; /* with no other test about */
    uint8_t *usage;           /* by resource, over all paths */
    bool was_rerun;           /* else USUAL is the recording's */
    bool is_unusual;          /* and there another test's change or set-up may have led it */
    bool is_inexact;          /* or a loop's reads shared one record */
    bool is_cut;              /* even a rerun could not list all its calls */
    bool needs_own_process;   /* it has shared calls */
    bool has_worker;          /* a thread that it starts may serve other tests */
    bool makes_files;
    bool interferes; /* it has met another test, or has had no chance to */
};

typedef VEC(struct script *) script_list;

/* Of two script pointers, by name. */
int compare_scripts(const void *left, const void *right);

/* One test cannot get to CALL while another is on its way from AT to NEXT, or for NULL is at AT. */
struct known_wait {
    const struct call *call;
    const struct call *at;
    const struct call *next;
    uint64_t branch; /* if it was seen only once CALL's test had met another's value; else 0 */
};

struct scripts {
    struct settler *settler;
    size_t resource_count;
    script_list all;      /* by name */
    script_list *writers; /* these two are by resource */
    bool *is_contested;
    struct map resources; /* by name */
    struct map by_test;
    struct map sites;    /* by script and signature */
    struct map copies;   /* the sites that others are copies of, likewise */
    struct map calls;    /* by site, turn and resource */
    struct map values;   /* those that no one call stands for */
    struct map branches; /* positions, by script and branch */
    struct map waits;    /* their names; see lock_span.h */
    VEC(struct call *) all_calls;
    struct arena arena;
};

/* Gives each test that touches a changed resource a script with no path. */
void scripts_begin(struct scripts *scripts, struct settler *settler);
void scripts_free(struct scripts *scripts);

/* TEST may be of a rerun. NULL if it has none. */
struct script *scripts_of(const struct scripts *scripts, const struct party *test);

/* False if the recording has no history of NAME. */
bool scripts_resource(const struct scripts *scripts, const char *name, uint32_t *resource);

static inline const struct history *scripts_history(const struct scripts *scripts,
                                                    uint32_t resource)
{
    return scripts->settler->races->histories.all.items[resource];
}

/*
 * The signature of the place where SCRIPT's test makes SEEN. A compiler may copy a line, as for the
 * way past a Once or a lock, so a new place counts as EXPECTED's if it has the same source. That is
 * the call that was due, or NULL.
 */
uint64_t scripts_site(struct scripts *scripts, const struct script *script,
                      const struct access *seen, const struct call *expected);

/*
 * The TURNth call, from 0, that SCRIPT's test makes at SITE. SEEN is its touch of RESOURCE in any
 * run. NULL if the recording gives no way to name it.
 */
struct call *scripts_call(struct scripts *scripts, struct script *script, const struct touch *seen,
                          uint32_t resource, uint64_t site, uint32_t turn);

/* The value that WRITE gives on BRANCH, where its test may have made it from another's. */
const struct call *scripts_steered_value(struct scripts *scripts, const struct call *write,
                                         uint64_t branch);

/* The value of the set-up that WRITE makes, whoever makes it. */
const struct call *scripts_set_up_value(struct scripts *scripts, const struct call *write);

/* NULL if CALL does not bear on RESOURCE. */
static inline const struct touch *call_touch(const struct call *call, uint32_t resource)
{
    if (call->resource == EVERY_RESOURCE)
        return call->touches[resource];
    return call->resource == resource ? call->touches[0] : NULL;
}

static inline uint64_t value_print(const struct call *value)
{
    return value ? value->print : 0;
}

/* A read's branch follows from the one before, and from the sum of these for all that it reads. */
static inline uint64_t branch_part(uint32_t resource, const struct call *value)
{
    return value ? hash_pair(resource, value->print) : 0;
}

static inline uint64_t branch_after(uint64_t branch, const struct call *read, uint64_t parts)
{
    return hash_pair(hash_pair(branch, read->resource), parts);
}

/* Take up a path, with the branch after each move. If IS_USUAL, it replaces the usual one. */
void scripts_add_path(struct scripts *scripts, struct script *script, struct path path,
                      const uint64_t *branches, bool is_usual);

/* Go on to BRANCH, on the path that is known for it if there is one. */
void scripts_follow(const struct scripts *scripts, const struct script *script,
                    struct position *position, uint64_t branch);

/* The name of a lock that makes a test on BRANCH wait so, as in struct known_wait. NULL if none is
 * known.
 */
const char *scripts_obstacle(const struct scripts *scripts, const struct call *call,
                             uint64_t branch, const struct call *at, const struct call *next);

/* Whether a test may let go of something that others wait for, between CALL and NEXT. */
bool call_may_let_go(const struct call *call, const struct call *next);

/* A lock that may keep the two apart, or NULL. */
const struct call_lock *calls_shared_lock(const struct call *one, const struct call *other);

#endif
