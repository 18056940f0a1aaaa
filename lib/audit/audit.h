/*
 * An audit: one row for each place in the user's code that writes the environment.
 *
 * places.c sorts the recorded writes by the call that made them, with the calls that rust/ finds in
 * the sources. readers.c looks for code that can read meanwhile, and company.c for other threads.
 * audit.c gives each place its state from those, advice.c says what would make it sound, and
 * formats/ writes the rows out.
 */
#ifndef ENVRACE_AUDIT_AUDIT_H
#define ENVRACE_AUDIT_AUDIT_H

#include "audit/sites.h"
#include "report/reporter.h"

/* Audit every trace of ANALYSIS, which must outlive the result. SOURCE_ROOT may be NULL. */
struct audit *audit_make(struct analysis *analysis, const char *source_root);
void audit_free(struct audit *audit);

#endif
