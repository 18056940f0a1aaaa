/* The options and the last step that `envrace-report` and `envrace run` share. */
#ifndef ENVRACE_TOOLS_STEPS_REPORT_OPTIONS_H
#define ENVRACE_TOOLS_STEPS_REPORT_OPTIONS_H

#include <getopt.h>
#include <stdio.h>

#include "audit/audit.h"

/* getopt_long values from here up are the command's own. */
enum {
    REPORTING_OPTION_END = 1000
};

struct reporting *reporting_new(void);
void reporting_free(struct reporting *reporting);

/* OWN, which ends in a zeroed entry, joined with the shared options. Lives as long as REPORTING. */
const struct option *reporting_options(struct reporting *reporting, const struct option *own);

/* The same with only the options that an audit has. */
const struct option *reporting_audit_options(struct reporting *reporting, const struct option *own);

/* The shared options' lines for --help. */
extern const char reporting_help[];

/* Take an option that getopt_long returned and that is not the command's own. */
bool reporting_take_option(struct reporting *reporting, int option, const char *argument,
                           struct error *error);

/* Read the baseline and suppressions and check the output's place, so that a mistake shows before
 * any work is done. */
bool reporting_prepare(struct reporting *reporting, struct error *error);

/* Whether no file that will be written is TRACE, which need not exist yet. */
bool reporting_spares(const struct reporting *reporting, const char *trace, struct error *error);

/* The value of --run. */
bool reporting_parse_run(const char *text, uint32_t *run, struct error *error);

/* $ENVRACE_TRACE, or else trace.bin. */
const char *reporting_default_trace(void);

/* Add the COUNT traces at PATHS, or the default one if there are none. A message names the path. */
bool reporting_add_traces(struct analysis *analysis, char *const *paths, size_t count,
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
int reporting_finish(struct reporting *reporting, struct report *report, FILE *out,
                     struct error *error);

/* NULL if none was given. */
const char *reporting_source_root(const struct reporting *reporting);

/* As reporting_finish(), for an audit. */
int reporting_finish_audit(struct reporting *reporting, const struct audit *audit, FILE *out,
                           struct error *error);

#endif
