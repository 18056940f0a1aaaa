/* Recording a command and settling its races: what `run`, `why` and `replay` share. */
#ifndef ENVRACE_TOOLS_STEPS_RECORDED_RUN_H
#define ENVRACE_TOOLS_STEPS_RECORDED_RUN_H

#include "launch/process.h"
#include "launch/sandbox/usual_files.h"
#include "launch/tool_link.h"
#include "report/report.h"
#include "rerun/settler.h"

#define DEFAULT_BUDGET_SECONDS 120.0

struct recorded_run {
    char *const *command;
    const char *trace;
    double budget;
    unsigned depth; /* these two are 0 by default */
    unsigned jobs;
    bool will_settle;
    bool is_quiet;
    bool is_audit; /* its folder is the scratch folder: see AUDIT_VARIABLE */

    char *scratch;
    struct inbox inbox;
    struct usual_files usual;
    uint32_t number; /* of the run in the trace, once it has begun */
    struct process_result result;
    struct arena arena;
};

/* For the options that steer reruns. */
enum {
    OPTION_BUDGET = 2000,
    OPTION_DEPTH,
    OPTION_JOBS
};

/* clang-format off */
#define RERUN_OPTIONS \
    {"budget", required_argument, NULL, OPTION_BUDGET}, \
    {"depth", required_argument, NULL, OPTION_DEPTH}, \
    {"jobs", required_argument, NULL, OPTION_JOBS}
/* clang-format on */

extern const char rerun_help[];

bool recorded_run_take_option(struct recorded_run *run, int option, const char *text,
                              struct error *error);

/* Run the command. A trace of NULL is kept in the scratch folder. */
bool recorded_run_record(struct recorded_run *run, struct error *error);

/* RECORDING is its run. */
void recorded_run_settle(struct recorded_run *run, struct recording *recording,
                         struct settle_options *options);

/* If the library attached to no process, have REPORT say why. */
void recorded_run_explain_absence(const struct recorded_run *run, const struct recording *recording,
                                  struct report *report);

/* The tool's exit status, given its report's: races come first, and then the command's own. */
int recorded_run_status(const struct recorded_run *run, int status);

/* Shrink the trace, and remove the scratch folder. */
void recorded_run_finish(struct recorded_run *run);

#endif
