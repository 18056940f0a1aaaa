/* One round of recording and settling, by this same program's `run`, and the report on it. */
#ifndef ENVRACE_TOOLS_FIX_ROUND_H
#define ENVRACE_TOOLS_FIX_ROUND_H

#include "fix/suite_run.h"
#include "patch/leftovers.h"
#include "steps/reporting.h"

struct round_request {
    char *const *command;
    VEC(char *) options; /* passed on to `run` */
    struct reporting *reporting;
    const char *scratch;
    unsigned rounds; /* so far */
    struct enclosure enclosure;
};

struct round {
    bool is_reversed;
    struct suite_run run;
    struct analysis *analysis;
    const struct report *report; /* NULL if the command hung or was interrupted */
    finding_list races;          /* those that --fail-on counts and no baseline accepts */
};

/* With FIRST, the round on the unpatched sources, a hang is noticed and the tests run in sandboxes.
 * ROUND must always be freed. */
bool round_run(struct round_request *request, const struct round *first, struct round *round,
               struct error *error);

/* Only record, unseen, with a terminal if the user has none and the other way round. */
bool round_run_reversed(struct round_request *request, const struct round *first,
                        struct round *round, struct error *error);

/* It points into ROUND. */
struct suite_record round_record(const struct round *round);

void round_free(struct round *round);

#endif
