/* The sentences that say what a race is. They are made from report.h's facts, and never parsed. */
#ifndef ENVRACE_REPORT_SENTENCES_H
#define ENVRACE_REPORT_SENTENCES_H

#include "report/texts.h"

/* Fill FINDING's title, risk, elsewhere, fix and doubt. Its failing tests must be known by now. */
void sentences_explain(struct arena *arena, struct finding *finding);

/* Why one trace cannot settle FINDING. */
const char *sentences_doubt(struct arena *arena, const struct finding *finding);

/* Fill CAUSE's title and risk. */
void sentences_explain_cause(struct arena *arena, struct cause *cause);

/* The labels of those of LOCKS that are CERTAIN, or that are not; sorted. */
struct texts sentences_locks(struct arena *arena, const struct lock_refs *locks, bool certain);

#endif
