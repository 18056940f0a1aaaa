/* Grouping the findings by the change that cures them. */
#ifndef ENVRACE_REPORT_CAUSES_H
#define ENVRACE_REPORT_CAUSES_H

#include "report/report.h"

/*
 * Fill report.causes and the hints, and word each finding's and suspect's fix with the whole suite
 * in view. Causes point into report.findings, so call this again whenever that list has changed.
 */
void causes_find(struct report *report);

#endif
