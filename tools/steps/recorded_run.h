/* Recording a command and settling its races: what `run`, `why` and `replay` share. */
#ifndef ENVRACE_TOOLS_STEPS_RECORDED_RUN_H
#define ENVRACE_TOOLS_STEPS_RECORDED_RUN_H

#include "audit/look_ahead.h"
#include "launch/process.h"
#include "launch/runner.h"
#include "options/options.h"
#include "rerun/settler.h"

struct recorded_run {
    char *const *command;
    const char *trace;
    double budget;
    unsigned depth; /* these two are 0 by default */
    unsigned jobs;
    bool will_settle;
    bool is_quiet;
    bool is_audit;            /* its folder is the scratch folder: see AUDIT_VARIABLE */
    struct look_ahead *ahead; /* to be kept up with the command; may be NULL */

    char *scratch;
    struct inbox inbox;
    struct process_runner runner;
    struct usual_files usual;
    uint32_t number; /* of the run in the trace, once it has begun */
    struct process_result result;
    struct arena arena;
};

/* Not yet begun, and not to be settled. */
struct recorded_run recorded_run_for(const struct options *options);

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
