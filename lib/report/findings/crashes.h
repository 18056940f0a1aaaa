/* The post-mortem: the call that a process ended in, and the writes around it. */
#ifndef ENVRACE_REPORT_CRASHES_H
#define ENVRACE_REPORT_CRASHES_H

#include "report/report.h"
#include "rerun/recording.h"

/* LATER_RUN is the run that the rest of the report is about, if that is another; else 0. */
void crashes_describe(struct report *report, const struct recording *recording, uint32_t later_run);

/* The latest run before RECORDING's that a write may have crashed, which a restart must not hide;
 * or 0. */
uint32_t crashes_earlier_run(const struct recording *recording);

/* Whether LATER has run the very build that crashed in EARLIER, which is then not yet mended. */
bool crashes_can_recur(const struct recording *earlier, const struct recording *later);

#endif
