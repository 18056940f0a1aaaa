/* Uses of the environment that the library noticed, but could not record as accesses. */
#ifndef ENVRACE_REPORT_UNRECORDED_H
#define ENVRACE_REPORT_UNRECORDED_H

#include "analysis/model/model.h"
#include "report/report.h"

/* Add a blind spot for each of IMAGE's that could be part of a race. */
void unrecorded_assess(struct report *report, const struct image *image);

#endif
