/* From trace files to a report. */
#ifndef ENVRACE_REPORT_REPORTER_H
#define ENVRACE_REPORT_REPORTER_H

#include "report/report.h"

struct analysis_options {
    uint32_t run;     /* 0: the latest that ran tests, else the latest that had threads */
    bool build_tools; /* also report on cargo, rustc, linkers and the like */
    bool sequential;  /* the tests are meant to run one at a time */
    bool variables;   /* fill report.variables */
};

struct analysis *analysis_new(const struct analysis_options *options);
void analysis_free(struct analysis *analysis);

/* For one that was made before its run began: sets options.run. */
void analysis_choose_run(struct analysis *analysis, uint32_t run);

/* Add one run of the trace at PATH, with the verdicts and symbols stored in it. The message does
 * not repeat the path. */
bool analysis_add_trace(struct analysis *analysis, const char *path, struct error *error);

/* The merged report on all traces added. Call it once; it lives until analysis_free(). */
struct report *analysis_report(struct analysis *analysis);

/* The cache that its traces share. */
struct symbols *analysis_symbols(struct analysis *analysis);

/* The latest trace added, for reruns to rule on before analysis_report(). */
struct recording *analysis_recording(struct analysis *analysis);

/* In place of that, a report with only the runs and their blind spots. The warnings about symbols
 * are added by the second function, once the caller has asked for all the names that it needs. */
struct report *analysis_survey(struct analysis *analysis);
void analysis_add_symbol_warnings(struct analysis *analysis);

/* In the order added; NULL past the last. */
const struct recording *analysis_recording_at(const struct analysis *analysis, size_t index);

/* After analysis_report(): store the symbols that it used in each trace. */
bool analysis_pack(struct analysis *analysis, struct error *error);

/* Only the symbols that have been asked for so far. */
bool analysis_store_symbols(struct analysis *analysis, struct error *error);

#endif
