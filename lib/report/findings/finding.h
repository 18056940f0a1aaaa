/* From the analysis's own structures to the findings model. */
#ifndef ENVRACE_REPORT_FINDING_H
#define ENVRACE_REPORT_FINDING_H

#include "report/findings/accesses.h"
#include "report/texts.h"

/* VERDICT may be NULL. */
struct finding describe_race(const struct recording *recording, const struct race *race,
                             const struct verdict *verdict);

/* The command that RECORDING's run started with. */
const char *describe_command(const struct recording *recording);
const char *describe_libc(const struct image *image);

/* Whether the run looks like a service's, whose command is not ours to suggest. */
bool describe_is_service(const struct model *model);

void coverage_assess(struct report *report, const struct recording *recording);
void variables_describe(struct report *report, const struct recording *recording, bool with_lanes);

#endif
