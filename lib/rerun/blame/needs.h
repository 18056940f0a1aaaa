/* A test that fails by itself may need what another test leaves, or sets up. */
#ifndef ENVRACE_RERUN_BLAME_NEEDS_H
#define ENVRACE_RERUN_BLAME_NEEDS_H

#include "rerun/settler.h"

struct need {
    const struct touch *given; /* a leftover, or a set-up */
    const struct use *reader;
};

/* All of one test. */
typedef VEC(struct need) need_list;

/* The leftovers that TEST got in the recording, or may have failed for lack of. */
need_list needs_of(struct settler *settler, const struct party *test);

/* Their reader has failed in RERUN, where it ran without the writers. Frees the list. */
void needs_accuse(struct settler *settler, const struct rerun *rerun, need_list *needs);

#endif
