/* A report's list of blind spots, and whether they leave it complete. */
#ifndef ENVRACE_REPORT_ASSURANCE_H
#define ENVRACE_REPORT_ASSURANCE_H

#include "report/report.h"

enum weight {
    LISTED,
    VOIDS_ASSURANCE
};

/* Each sentence is listed once, and only so many. */
PRINTF_LIKE(3)
void assurance_limit(struct report *report, enum weight weight, const char *format, ...);

#endif
