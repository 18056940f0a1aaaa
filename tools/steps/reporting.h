/* From traces to a delivered report: loading them, setting accepted races aside, and writing. */
#ifndef ENVRACE_TOOLS_STEPS_REPORTING_H
#define ENVRACE_TOOLS_STEPS_REPORTING_H

#include <stdio.h>

#include "audit/audit.h"
#include "options/options.h"

/* Reads the baseline and suppressions and checks the outputs' places, so that a mistake shows
 * before any work is done; then it gives NULL. OPTIONS must outlive it. */
struct reporting *reporting_new(const struct options *options, struct error *error);
struct reporting *reporting_new_audit(const struct options *options, struct error *error);
void reporting_free(struct reporting *reporting);

/* Whether no file that will be written is TRACE, which need not exist yet. */
bool reporting_spares(const struct reporting *reporting, const char *trace, struct error *error);

/* A message names the path. */
bool reporting_add_trace(struct analysis *analysis, const char *path, struct error *error);

/* Add the traces that OPTIONS name, or else the default one. */
bool reporting_add_traces(struct analysis *analysis, const struct options *options,
                          struct error *error);

struct analysis_options reporting_analysis_options(const struct reporting *reporting);

/* Whether there is a baseline or a suppression at all. */
bool reporting_may_accept(const struct reporting *reporting);

/* Whether a baseline or a suppression sets FINDING aside whatever its reruns would show, so that it
 * needs none. */
bool reporting_accepts(const struct reporting *reporting, const struct finding *finding);

/* Apply baseline and suppressions, and write nothing. */
bool reporting_set_aside(struct reporting *reporting, struct report *report, struct error *error);

/* Apply baseline and suppressions, write the report to --output or else to OUT, and return its enum
 * status. ERROR is set for STATUS_TROUBLE. */
int reporting_finish(struct reporting *reporting, struct report *report,
                     const struct recording *recording, FILE *out, struct error *error);

/* NULL if none was given. */
const char *reporting_source_root(const struct reporting *reporting);

/* As reporting_finish(), for an audit. */
int reporting_finish_audit(struct reporting *reporting, const struct audit *audit, FILE *out,
                           struct error *error);

#endif
