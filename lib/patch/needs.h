/* What the patch has to achieve, gathered from the reports of all rounds so far. */
#ifndef ENVRACE_PATCH_NEEDS_H
#define ENVRACE_PATCH_NEEDS_H

#include "patch/obstacles.h"

/* One test's part in a race. */
struct part {
    const char *test;
    item_list functions;
    bool writes;
    bool overrides;             /* it writes outside a Once */
    bool in_temp_env;           /* every access lay within a call of temp-env */
    VEC(const char *) locks;    /* those that may have been held, strongly enough, at each access */
    bool holds_a_lock_at_times; /* of any kind */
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
    bool put_back;       /* a writer's guard should restore the resource */
    bool keeps_leftover; /* no guard may restore it, even to what a set-up has set */
    text_list set_up;    /* the functions through which a Once sets it for the whole suite */
    VEC(const char *) suite_locks; /* those that other tests hold while they use the environment */
    enum remedy remedy;
    const char *obstacle; /* why no lock was added after all, or NULL */
    size_t party_count;   /* when it was first reported */
    size_t parties_left;  /* in the latest report */
    bool grew;            /* that report added to its parts */
};

struct needs {
    VEC(struct need *) all;
    struct map failing_tests; /* by name: those that were seen to fail */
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

/* Leave NEED out of every later patch. WHY must outlive it. */
void need_give_up(struct need *need, const char *why);

/* Give up the suite's conventions. False if the last patch followed none. */
bool needs_drop_conventions(struct needs *needs);

/*
 * Give up putting back the resources that TEST races on, or with NULL all, and so their leaks.
 * False if the last patch put none of them back.
 */
bool needs_drop_restoring(struct needs *needs, const char *test);

/* What kept the last patch from dealing with FINDING, though its tests were found; or NULL. */
const char *needs_obstacle(const struct needs *needs, struct workspace *workspace,
                           const struct finding *finding);

void needs_free(struct needs *needs);

#endif
