/* Children that left no record: why, and whether that matters. */
#ifndef ENVRACE_REPORT_UNTRACED_H
#define ENVRACE_REPORT_UNTRACED_H

#include "analysis/model/model.h"
#include "report/report.h"

/* Add the blind spots of MODEL's children. SAW_THREADS: whether anything else could be checked. */
void untraced_assess(struct report *report, const struct model *model, bool saw_threads);

/* By its contents; else, if it is gone or has no harness, as cargo or rustdoc name one. */
bool untraced_is_test_binary(const char *path);

#endif
