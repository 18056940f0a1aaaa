/* The races that a complete recording still could not have shown, and how to look for them. */
#ifndef ENVRACE_REPORT_UNSHOWN_H
#define ENVRACE_REPORT_UNSHOWN_H

#include "report/report.h"
#include "rerun/recording.h"

/* Add to REPORT's `masked` and `untried`. */
void unshown_gather(struct report *report, const struct recording *recording);

/* A note for each list, once every recording is gathered and REPORT has its runs. */
void unshown_explain_masked(struct report *report);
void unshown_explain_untried(struct report *report);

#endif
