/* Locks, as the findings model has them. */
#ifndef ENVRACE_REPORT_LOCK_REFS_H
#define ENVRACE_REPORT_LOCK_REFS_H

#include "report/report.h"
#include "rerun/recording.h"

/* The named locks at ACCESS. */
struct lock_refs describe_locks(struct locksets *locksets, const struct access *access);

/* Add to report.locks those that each image's tests use. */
void describe_suite_locks(struct report *report, const struct recording *recording);

#endif
