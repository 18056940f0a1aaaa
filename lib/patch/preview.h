/* The patch that `envrace fix` would start with, so that a report can advise just that. */
#ifndef ENVRACE_PATCH_PREVIEW_H
#define ENVRACE_PATCH_PREVIEW_H

#include "patch/rust/workspace.h"
#include "report/report.h"
#include "rerun/recording.h"

/* Whether some finding of REPORT is between tests that cargo has built here. */
bool preview_is_due(const struct report *report);

/* Give REPORT's findings their plans. None gets one if the sources are newer than the build.
 * RECORDING is its latest trace. */
void preview_plan(struct report *report, const struct recording *recording,
                  struct workspace *workspace);

#endif
