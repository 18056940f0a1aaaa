/* From the analysis's own structures to the findings model. */
#ifndef ENVRACE_REPORT_FINDING_H
#define ENVRACE_REPORT_FINDING_H

#include "report/report.h"
#include "rerun/recording.h"

typedef VEC(const char *) text_list;

/* LIST sorted and without repeats, in ARENA. Frees LIST. */
struct texts describe_texts(struct arena *arena, text_list *list);

struct report_access describe_access(struct access *access, bool by_thread, bool with_stack);
struct finding describe_race(const struct recording *recording, struct race *race);

/* The command that RECORDING's run started with. */
const char *describe_command(const struct recording *recording);
const char *describe_libc(const struct image *image);

/* Title, hazard, risk, fix and doubt, from the accesses and the PAIR that shows the race best. */
void wording_explain(struct finding *finding, const struct pair *pair);

void coverage_assess(struct report *report, const struct recording *recording);
void variables_describe(struct report *report, const struct recording *recording, bool with_lanes);

#endif
