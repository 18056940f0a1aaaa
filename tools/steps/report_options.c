#include "steps/report_options.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "common/output_file.h"
#include "common/status.h"
#include "report/causes.h"
#include "report/gate.h"
#include "steps/accepting.h"
#include "steps/report_outputs.h"

enum {
    OPTION_FORMAT = 256,
    OPTION_OUTPUT,
    OPTION_RUN,
    OPTION_VERBOSE,
    OPTION_COLOR,
    OPTION_BUILD_TOOLS,
    OPTION_SEQUENTIAL,
    OPTION_VARIABLES,
    OPTION_BASELINE,
    OPTION_WRITE_BASELINE,
    OPTION_PRUNE_BASELINE,
    OPTION_SUPPRESSIONS,
    OPTION_SOURCE_ROOT,
    OPTION_FAIL_ON,
};

static const struct option shared_options[] = {
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"output", required_argument, NULL, OPTION_OUTPUT},
    {"run", required_argument, NULL, OPTION_RUN},
    {"verbose", no_argument, NULL, OPTION_VERBOSE},
    {"color", required_argument, NULL, OPTION_COLOR},
    {"sequential", no_argument, NULL, OPTION_SEQUENTIAL},
    {"build-tools", no_argument, NULL, OPTION_BUILD_TOOLS},
    {"variables", no_argument, NULL, OPTION_VARIABLES},
    {"baseline", required_argument, NULL, OPTION_BASELINE},
    {"write-baseline", required_argument, NULL, OPTION_WRITE_BASELINE},
    {"prune-baseline", required_argument, NULL, OPTION_PRUNE_BASELINE},
    {"suppressions", required_argument, NULL, OPTION_SUPPRESSIONS},
    {"source-root", required_argument, NULL, OPTION_SOURCE_ROOT},
    {"fail-on", required_argument, NULL, OPTION_FAIL_ON},
};

const char reporting_help[] =
    "  --format FORMAT        text (the default), json, sarif, github, junit or html\n"
    "  --output FILE          write the report to FILE; repeat both for several formats\n"
    "  --run N                report on run N of the trace, not the latest that ran tests\n"
    "  --verbose              show every party and frame, and suspects in full\n"
    "  --color WHEN           auto (the default), always or never\n"
    "  --sequential           the suite is meant to run one test at a time\n"
    "  --build-tools          also report on cargo, rustc and linkers\n"
    "  --variables            list who writes and reads each variable, under which lock\n"
    "  --fail-on WHAT         what gives status 66: failing, race (the default) or suspect\n"
    "  --baseline FILE        accept the races listed in FILE\n"
    "  --write-baseline FILE  accept today's races, and list them in FILE\n"
    "  --prune-baseline FILE  like --baseline, and drop from FILE what is fixed\n"
    "  --suppressions FILE    accept the races that match the patterns in FILE\n"
    "  --source-root FOLDER   the checkout's top, for paths and source lines in CI formats\n";

struct reporting {
    enum fail_on fail_on;
    struct analysis_options analysis_options;
    struct accepting accepting;
    struct report_outputs outputs;
    struct arena arena;
};

struct reporting *reporting_new(void)
{
    return must_allocate(1, sizeof(struct reporting));
}

void reporting_free(struct reporting *reporting)
{
    if (!reporting)
        return;
    accepting_free(&reporting->accepting);
    report_outputs_free(&reporting->outputs);
    arena_free(&reporting->arena);
    free(reporting);
}

const struct option *reporting_options(struct reporting *reporting, const struct option *own)
{
    static const char of_audits[] = "format output run verbose color sequential source-root";
    size_t count = 0;
    while (own[count].name)
        count++;
    struct option *all =
        arena_allocate(&reporting->arena, count + COUNT_OF(shared_options) + 1, sizeof *all);
    memcpy(all, own, count * sizeof *all);
    for (size_t i = 0; i < COUNT_OF(shared_options); i++) {
        if (!reporting->outputs.is_audit || text_is_one_of(shared_options[i].name, of_audits))
            all[count++] = shared_options[i];
    }
    return all;
}

const struct option *reporting_audit_options(struct reporting *reporting, const struct option *own)
{
    reporting->outputs.is_audit = true;
    return reporting_options(reporting, own);
}

static bool take_fail_on(struct reporting *reporting, const char *what, struct error *error)
{
    if (strcasecmp(what, "failing") == 0)
        reporting->fail_on = FAIL_ON_FAILING;
    else if (strcasecmp(what, "race") == 0)
        reporting->fail_on = FAIL_ON_RACE;
    else if (strcasecmp(what, "suspect") == 0)
        reporting->fail_on = FAIL_ON_SUSPECT;
    else
        return error_set(error, "--fail-on takes failing, race or suspect, not '%s'", what);
    return true;
}

bool reporting_parse_run(const char *text, uint32_t *run, struct error *error)
{
    unsigned long long number = strtoull(text, NULL, 10);
    if (text[strspn(text, "0123456789")] || !number || number > UINT32_MAX)
        return error_set(error, "--run takes the number of a run, from 1 up, not '%s'", text);
    *run = (uint32_t)number;
    return true;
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

bool reporting_take_option(struct reporting *reporting, int option, const char *argument,
                           struct error *error)
{
    /* An unset shell variable gives an empty value. */
    for (size_t i = 0; i < COUNT_OF(shared_options); i++)
        if (shared_options[i].val == option && shared_options[i].has_arg && !*argument)
            return error_set(error, "--%s needs a value, and got an empty one",
                             shared_options[i].name);

    switch (option) {
    case OPTION_FORMAT:
        return report_outputs_add_format(&reporting->outputs, argument, error);
    case OPTION_OUTPUT:
        report_outputs_add_path(&reporting->outputs, argument);
        return true;
    case OPTION_RUN:
        return reporting_parse_run(argument, &reporting->analysis_options.run, error);
    case OPTION_VERBOSE:
        reporting->outputs.options.verbose = true;
        return true;
    case OPTION_COLOR:
        return report_outputs_set_color(&reporting->outputs, argument, error);
    case OPTION_SEQUENTIAL:
        reporting->analysis_options.sequential = true;
        return true;
    case OPTION_BUILD_TOOLS:
        reporting->analysis_options.build_tools = true;
        return true;
    case OPTION_VARIABLES:
        reporting->outputs.options.variables = true;
        return true;
    case OPTION_BASELINE:
        VEC_PUSH(reporting->accepting.baseline_paths, argument);
        return true;
    case OPTION_WRITE_BASELINE:
        return accepting_rewrite(&reporting->accepting, argument, BASELINE_ACCEPT, error);
    case OPTION_PRUNE_BASELINE:
        return accepting_rewrite(&reporting->accepting, argument, BASELINE_PRUNE, error);
    case OPTION_SUPPRESSIONS:
        VEC_PUSH(reporting->accepting.suppression_paths, argument);
        return true;
    case OPTION_SOURCE_ROOT:
        return take_source_root(reporting, argument, error);
    case OPTION_FAIL_ON:
        return take_fail_on(reporting, argument, error);
    default:
        return error_set(error, "unknown option, or one without its value; see --help");
    }
}

bool reporting_prepare(struct reporting *reporting, struct error *error)
{
    if (!accepting_prepare(&reporting->accepting, error))
        return false;
    VEC_EACH (destination, reporting->outputs.destinations) {
        if (accepting_uses(&reporting->accepting, destination->path))
            return error_set(error, "--output %s would overwrite a baseline or suppressions file",
                             destination->path);
    }
    return report_outputs_prepare(&reporting->outputs, error);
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

const char *reporting_default_trace(void)
{
    const char *path = getenv("ENVRACE_TRACE");
    return path && *path ? path : "trace.bin";
}

bool reporting_add_traces(struct analysis *analysis, char *const *paths, size_t count,
                          struct error *error)
{
    for (size_t i = 0; i < (count ? count : 1); i++) {
        const char *path = count ? paths[i] : reporting_default_trace();
        bool repeated = false;
        for (size_t earlier = 0; earlier < i; earlier++)
            repeated |= output_file_is_same(path, paths[earlier]);
        struct error cause;
        if (!repeated && !analysis_add_trace(analysis, path, &cause))
            return error_set(error, "%s: %s", path, cause.message);
    }
    return true;
}

struct analysis_options reporting_analysis_options(const struct reporting *reporting)
{
    struct analysis_options options = reporting->analysis_options;
    options.variables = report_outputs_need_variables(&reporting->outputs);
    return options;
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
    report->fail_on = reporting->fail_on;
    return accepting_apply(&reporting->accepting, report, &reporting->outputs.options, error);
}

int reporting_finish(struct reporting *reporting, struct report *report, FILE *out,
                     struct error *error)
{
    if (!reporting_set_aside(reporting, report, error))
        return STATUS_TROUBLE;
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
