/* What to do next, in the terms of the program's language and build. */
#ifndef ENVRACE_REPORT_HINTS_H
#define ENVRACE_REPORT_HINTS_H

#include "report/report.h"

/* Fill the hints of REPORT, next_command and next_purpose, once the causes are known. */
void hints_give(struct report *report);

/* How to build PROGRAM so that it has source lines. */
const char *hints_rust_lines(struct arena *arena, const char *program);

#endif
