/* Reading debug information while the command still runs, which is most of an audit's work. */
#ifndef ENVRACE_AUDIT_LOOK_AHEAD_H
#define ENVRACE_AUDIT_LOOK_AHEAD_H

#include "report/reporter.h"

/* Zero-initialise all but the analysis. */
struct look_ahead {
    struct analysis *analysis;
    struct map stacks; /* those that have been asked about */
};

/*
 * Fill the analysis's cache of symbols from what the trace at PATH holds of RUN so far. It changes
 * no result. Returns the seconds that went into reading the trace, which every call spends anew.
 */
double look_ahead(struct look_ahead *ahead, const char *path, uint32_t run);

void look_ahead_free(struct look_ahead *ahead);

#endif
