/* One list of races from the processes, shards and builds of a report. */
#ifndef ENVRACE_REPORT_MERGE_H
#define ENVRACE_REPORT_MERGE_H

#include "report/report.h"

/* Fill REPORT's findings, suspects and guarded races from the COUNT FINDINGS, worst first. Those
 * that are one race seen several times become one. */
void merge_findings(struct report *report, const struct finding *findings, size_t count);

#endif
