/* What the patch has to achieve, gathered from the reports of all rounds so far. */
#ifndef ENVRACE_PATCH_NEEDS_H
#define ENVRACE_PATCH_NEEDS_H

#include "patch/obstacles.h"
#include "patch/style.h"

/* One test's part in a race. */
struct part {
    const char *test;
    item_list functions;
    bool writes;
    bool overrides;             /* it writes outside a Once */
    bool leaves;                /* it ends with the resource changed */
    bool in_temp_env;           /* every access lay within a call of temp-env */
    text_list locks;            /* those that may have been held, strongly enough, at each access */
    text_list partial_locks;    /* those that were held so at some */
    bool holds_a_lock_at_times; /* of any kind */
    bool temp_env_in_thread;    /* a thread that it starts calls temp-env */
    bool needs_company;         /* it passed only after other tests of its process */
    bool is_examined;           /* lasting.h has filled in the rest */
    bool uses_inherited;        /* it reads the value that the process began with */
    text_list lasting;          /* the resources that it leaves changed, and that others may need */
};

enum remedy {
    REMEDY_ANY,
    REMEDY_CONVENTION, /* the last patch followed the suite's own way */
    REMEDY_OWN_LOCK,   /* it did not, or that way has failed */
    REMEDY_NONE        /* the lock made no difference, so it is left out again */
};

/* One race in one crate. */
struct need {
    struct crate *crate;
    const char *program;
    enum race_kind kind;
    const char *resource;
    VEC(struct part) parts;
    bool put_back;          /* a writer's guard should restore the resource */
    bool keeps_leftover;    /* no guard may restore it, even to what a set-up has set */
    const char *declared;   /* a literal that a set-up has to give it for all tests, or NULL */
    text_list set_up;       /* the functions through which a Once sets it for the whole suite */
    text_list suite_locks;  /* those that other tests hold while they use the environment */
    text_list lock_holders; /* those tests */
    enum remedy remedy;
    const struct patch_plan *plan; /* of the last patch, or NULL */
    struct obstacle obstacle;      /* why no lock was added after all */
    const char *off_style;         /* why the style that was asked for could not serve, or NULL */
    size_t party_count;            /* when it was first reported */
    size_t parties_left;           /* in the latest report */
    bool grew;                     /* that report added to its parts */
};

struct needs {
    enum patch_style style;
    VEC(struct need *) all;
    struct map failing_tests; /* by name: those that were seen to fail */
    struct map victims;       /* and those that a race is to blame for */
    struct map lock_uses;     /* see needs_use_lock() */
    struct arena arena;
};

/*
 * Add the races in FINDINGS, from a REPORT that lists its variables. A race that is reported again
 * with no new test moves on to its next remedy. False if the sources are newer than the build.
 */
bool needs_add(struct needs *needs, struct workspace *workspace, const struct report *report,
               const finding_list *findings, struct error *error);

/* Whether the patch is to have a lock for NEED. */
bool need_can_be_met(const struct need *need);

/* Whether the lock for NEED would be taken in TEST, if only since it shares a part's function. */
bool need_locks_test(const struct need *need, const char *test);

/* Whether TEST holds a lock of the suite's, which the patch may give to NEED's tests as well. */
bool need_may_join_test(const struct need *need, const char *test);

/* Leave NEED out of every later patch. WHY and BY_HAND, as in an obstacle, must outlive it. */
void need_give_up(struct need *need, const char *why, const char *by_hand);

/* Whether TEST, whose source is FUNCTION, may panic though the races are cured. */
bool needs_test_may_panic(const struct needs *needs, const char *test, const struct item *function);

/* Whether the test FUNCTION was seen to use the environment under a lock called NAME. */
bool needs_use_lock(const struct needs *needs, const struct item *function, const char *name);

/* Give up the suite's conventions. False if the last patch followed none. */
bool needs_drop_conventions(struct needs *needs);

/*
 * Give up putting back the resources that TEST races on, or with NULL all, and so their leaks.
 * False if the last patch put none of them back.
 */
bool needs_drop_restoring(struct needs *needs, const char *test);

/* The need that FINDING has given rise to, or NULL. */
const struct need *needs_find(const struct needs *needs, struct workspace *workspace,
                              const struct finding *finding);

void needs_free(struct needs *needs);

#endif
