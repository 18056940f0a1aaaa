/* The programs of a report, under names that outlast a rebuild. */
#ifndef ENVRACE_REPORT_PROGRAMS_H
#define ENVRACE_REPORT_PROGRAMS_H

#include "report/report.h"

struct model;

/* Add MODEL's programs that had threads or tests to REPORT. */
void programs_describe(struct report *report, const struct model *model);

/* The one at PATH, or NULL. */
const struct report_program *programs_find(const struct report *report, const char *path);

/* The name for the executable at PATH, in ARENA: "target/debug/deps/app-0123456789abcdef" is "app".
 */
const char *programs_name(struct arena *arena, const char *path);

/* What to call the one at PATH: "app", or "integration of app". */
const char *programs_title(struct report *report, const char *path);

#endif
