#include "steps/reporting.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/output_file.h"
#include "common/status.h"
#include "launch/cargo_metadata.h"
#include "patch/preview.h"
#include "report/causes.h"
#include "report/gate.h"
#include "steps/accepting.h"
#include "steps/report_outputs.h"

struct reporting {
    const struct options *options;
    struct accepting accepting;
    struct report_outputs outputs;
    struct arena arena;
};

void reporting_free(struct reporting *reporting)
{
    if (!reporting)
        return;
    accepting_free(&reporting->accepting);
    report_outputs_free(&reporting->outputs);
    arena_free(&reporting->arena);
    free(reporting);
}

static bool take_source_root(struct reporting *reporting, const char *path, struct error *error)
{
    char *absolute = realpath(path, NULL);
    if (!absolute)
        return error_set(error, "--source-root %s: %s", path, strerror(errno));
    struct stat status;
    bool is_folder = stat(absolute, &status) == 0 && S_ISDIR(status.st_mode);
    reporting->outputs.options.source_root = arena_text(&reporting->arena, absolute);
    free(absolute);
    return is_folder || error_set(error, "--source-root %s: is not a folder", path);
}

static bool prepare(struct reporting *reporting, struct error *error)
{
    const struct options *options = reporting->options;
    if ((options->source_root && !take_source_root(reporting, options->source_root, error)) ||
        !report_outputs_prepare(&reporting->outputs, options, error) ||
        !accepting_prepare(&reporting->accepting, options, error))
        return false;
    VEC_EACH (destination, reporting->outputs.destinations) {
        if (accepting_uses(&reporting->accepting, destination->path))
            return error_set(error, "--output %s would overwrite a baseline or suppressions file",
                             destination->path);
    }
    return true;
}

static struct reporting *create(const struct options *options, bool is_audit, struct error *error)
{
    struct reporting *reporting = must_allocate(1, sizeof *reporting);
    reporting->options = options;
    reporting->outputs.is_audit = is_audit;
    if (prepare(reporting, error))
        return reporting;
    reporting_free(reporting);
    return NULL;
}

struct reporting *reporting_new(const struct options *options, struct error *error)
{
    return create(options, false, error);
}

struct reporting *reporting_new_audit(const struct options *options, struct error *error)
{
    return create(options, true, error);
}

bool reporting_spares(const struct reporting *reporting, const char *trace, struct error *error)
{
    bool is_written = output_file_is_same(trace, reporting->accepting.rewritten_path);
    VEC_EACH (destination, reporting->outputs.destinations)
        is_written |= output_file_is_same(trace, destination->path);
    return !is_written ||
           error_set(error, "%s is the trace, and will not be overwritten; name another file",
                     trace);
}

bool reporting_add_trace(struct analysis *analysis, const char *path, struct error *error)
{
    struct error cause;
    return analysis_add_trace(analysis, path, &cause) ||
           error_set(error, "%s: %s", path, cause.message);
}

bool reporting_add_traces(struct analysis *analysis, const struct options *options,
                          struct error *error)
{
    VEC_EACH (path, options->traces) {
        bool repeated = false;
        for (const char **earlier = options->traces.items; earlier < path; earlier++)
            repeated |= output_file_is_same(*path, *earlier);
        if (!repeated && !reporting_add_trace(analysis, *path, error))
            return false;
    }
    return options->traces.count || reporting_add_trace(analysis, options->trace, error);
}

struct analysis_options reporting_analysis_options(const struct reporting *reporting)
{
    return (struct analysis_options){.run = reporting->options->run,
                                     .sequential = reporting->options->sequential,
                                     .build_tools = reporting->options->build_tools,
                                     .variables =
                                         report_outputs_need_variables(&reporting->outputs)};
}

bool reporting_may_accept(const struct reporting *reporting)
{
    return reporting->accepting.baseline_paths.count ||
           reporting->accepting.suppression_paths.count;
}

bool reporting_accepts(const struct reporting *reporting, const struct finding *finding)
{
    return accepting_settles(&reporting->accepting, finding);
}

bool reporting_set_aside(struct reporting *reporting, struct report *report, struct error *error)
{
    report->fail_on = reporting->options->fail_on;
    return accepting_apply(&reporting->accepting, report, &reporting->outputs.options, error);
}

/* Without cargo or the sources, the advice has to go by the trace alone. */
static void plan_patch(struct report *report, const struct recording *recording)
{
    json_t *metadata = preview_is_due(report) ? cargo_metadata(&(struct error){0}) : NULL;
    if (!metadata)
        return;
    struct workspace workspace = {0};
    workspace_read(&workspace, metadata);
    json_decref(metadata);
    preview_plan(report, recording, &workspace);
    workspace_free(&workspace);
}

int reporting_finish(struct reporting *reporting, struct report *report,
                     const struct recording *recording, FILE *out, struct error *error)
{
    if (!reporting_set_aside(reporting, report, error))
        return STATUS_TROUBLE;
    plan_patch(report, recording);
    causes_find(report);
    enum gate_result result = gate_judge(report);
    if (!report_outputs_write(&reporting->outputs, report, out, error))
        return STATUS_TROUBLE;
    if (result == GATE_PASSED)
        return STATUS_CLEAN;
    report_outputs_explain(&reporting->outputs, report);
    return result == GATE_TRIPPED ? STATUS_RACES : STATUS_INCOMPLETE;
}

const char *reporting_source_root(const struct reporting *reporting)
{
    return reporting->outputs.options.source_root;
}

int reporting_finish_audit(struct reporting *reporting, const struct audit *audit, FILE *out,
                           struct error *error)
{
    reporting->outputs.audit = audit;
    if (!report_outputs_write(&reporting->outputs, audit->report, out, error))
        return STATUS_TROUBLE;
    if (!audit->counts[AUDIT_UNSOUND] && audit->report->complete)
        return STATUS_CLEAN;
    report_outputs_explain(&reporting->outputs, audit->report);
    return audit->counts[AUDIT_UNSOUND] ? STATUS_RACES : STATUS_INCOMPLETE;
}
