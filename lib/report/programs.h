/* The programs of a report, under names that outlast a rebuild. */
#ifndef ENVRACE_REPORT_PROGRAMS_H
#define ENVRACE_REPORT_PROGRAMS_H

#include "report/report.h"

struct image;
struct model;

/* Add MODEL's programs that had threads or tests to REPORT. */
void programs_describe(struct report *report, const struct model *model);

/* The cargo package that IMAGE tests, or NULL. */
const char *programs_package(const struct image *image);

/* The name for the executable at PATH, in ARENA: "target/debug/deps/app-0123456789abcdef" is "app".
 */
const char *programs_name(struct arena *arena, const char *path);

/* What to call a program: "app", or "integration of app". PACKAGE may be NULL. */
const char *programs_title(struct arena *arena, const char *name, const char *package);

#endif
