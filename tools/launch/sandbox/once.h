/* A sandbox for a single run that is no rerun, such as a test binary's listing of its tests. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_ONCE_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_ONCE_H

#include "launch/process.h"
#include "launch/sandbox/report.h"

/* As process_run(). Only what it writes to PASSAGE lasts. That and REPORT may be NULL. */
bool sandbox_run_once(struct process_request request, const char *scratch, const char *passage,
                      struct process_result *result, struct sandbox_report *report,
                      struct error *error);

#endif
