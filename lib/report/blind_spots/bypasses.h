/* Code that can use what a program changes among threads, with no call that the library sees. */
#ifndef ENVRACE_REPORT_BYPASSES_H
#define ENVRACE_REPORT_BYPASSES_H

#include "analysis/model/model.h"
#include "report/report.h"

void bypasses_assess(struct report *report, const struct image *image);

/* Only search IMAGE's files, so that the answers are at hand later. */
void bypasses_search(const struct image *image);

#endif
