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

/* Add one run of the trace at PATH, with the verdicts and symbols stored in it. The message does
 * not repeat the path. */
bool analysis_add_trace(struct analysis *analysis, const char *path, struct error *error);

/* The merged report on all traces added. Call it once; it lives until analysis_free(). */
struct report *analysis_report(struct analysis *analysis);

/* The latest trace added, for reruns to rule on before analysis_report(). */
struct recording *analysis_recording(struct analysis *analysis);

/* After analysis_report(): store the symbols that it used in each trace. */
bool analysis_pack(struct analysis *analysis, struct error *error);

#endif
