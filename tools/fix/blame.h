/* Whether the patch is the cause of a failure, by runs with it and without. */
#ifndef ENVRACE_TOOLS_FIX_BLAME_H
#define ENVRACE_TOOLS_FIX_BLAME_H

#include "fix/checkout.h"
#include "fix/round.h"

struct blame_case {
    struct enclosure *enclosure;
    struct checkout *checkout; /* shows the patch, and does so again unless there is harm */
    const struct patch *patch;
    const struct round *first; /* without the patch */
    struct round *latest;      /* with it */
    struct map *broken_tests;  /* those that never pass without the patch; more are added */
};

struct harm {
    const char *sentence; /* NULL if the patch did none; lives as long as the latest round */
    const char *test;     /* the one that it breaks, or NULL */
    bool is_deadlock;
    bool is_remedied; /* the next patch will not do it */
};

/* Whether TEST failed in the FIRST round, and in no race. It needs no more runs to be excused. */
bool blame_failed_by_itself(const struct round *first, const char *test);

bool blame_find_harm(const struct blame_case *on, struct harm *harm, struct error *error);

/* The same for the files that ROUND, with the patch, would have damaged. */
bool blame_find_damage(const struct blame_case *on, const struct round *round, struct harm *harm,
                       struct error *error);

#endif
