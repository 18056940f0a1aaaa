/* What a child and its descendants read of the resources that they inherit. */
#ifndef ENVRACE_ANALYSIS_RACES_INHERIT_H
#define ENVRACE_ANALYSIS_RACES_INHERIT_H

#include "analysis/races/use.h"

struct family {
    const struct access *start;
    struct map reads;  /* by name: the first getenv that found the inherited value */
    struct map copied; /* the same, in processes that ask for every name */
    bool reads_unseen; /* one of them is known to read without calling getenv */
    bool never_ran;
};

/* Whether IMAGE is known to read variables without calling getenv. */
bool inherit_reads_unseen(const struct image *image);

/* Whether it copies the environment by calling getenv for each name, which shows no use. */
bool inherit_asks_for_every_name(const struct image *image);

void family_survey(struct family *family, const struct access *start);
void family_free(struct family *family);

/* Fill in how TOUCH, of FAMILY's start, bears on HISTORY's resource. False if it does not. */
bool family_inherits(const struct family *family, const struct history *history,
                     struct touch *touch);

#endif
