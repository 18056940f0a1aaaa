/* What a write can do to a reader, on each libc. */
#ifndef ENVRACE_REPORT_HAZARD_H
#define ENVRACE_REPORT_HAZARD_H

#include "report/report.h"
#include "rerun/recording.h"

/* What FINDING can do on the recorded libc and on others, from its best PAIR. */
void hazard_assess(struct finding *finding, const struct races *races, const struct pair *pair);

/* The one of RACES that can do the most harm, and of those the first that a lock cures. */
const struct finding *hazard_riskiest(const struct finding *const *races, size_t count);

#endif
