/* What to say of a suite that ran one test at a time. */
#ifndef ENVRACE_REPORT_SEQUENTIAL_H
#define ENVRACE_REPORT_SEQUENTIAL_H

#include "report/report.h"

struct recording;

/* Why RECORDING was checked as with --sequential, which was not given; or NULL. */
const char *sequential_reason(struct arena *arena, const struct recording *recording);

/* A mention of --sequential, if such a suite has races in REPORT that it would drop; or NULL. */
const char *sequential_suggestion(const struct report *report);

#endif
