/* Whether the command, and the processes that matter, ran to their end. */
#ifndef ENVRACE_REPORT_ENDINGS_H
#define ENVRACE_REPORT_ENDINGS_H

#include "analysis/model/model.h"
#include "report/report.h"

/* Add the blind spots of a run that was cut short. SAW_THREADS: whether it had any to check. */
void endings_assess(struct report *report, const struct model *model, bool saw_threads);

#endif
