#include "report_options.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "accept/baseline.h"
#include "accept/suppressions.h"
#include "base/text_file.h"
#include "commands.h"
#include "output/standing.h"
#include "output_file.h"
#include "report/causes.h"
#include "report/gate.h"

enum {
    OPTION_FORMAT = 256,
    OPTION_OUTPUT,
    OPTION_RUN,
    OPTION_VERBOSE,
    OPTION_COLOR,
    OPTION_BUILD_TOOLS,
    OPTION_VARIABLES,
    OPTION_BASELINE,
    OPTION_WRITE_BASELINE,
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
    {"build-tools", no_argument, NULL, OPTION_BUILD_TOOLS},
    {"variables", no_argument, NULL, OPTION_VARIABLES},
    {"baseline", required_argument, NULL, OPTION_BASELINE},
    {"write-baseline", required_argument, NULL, OPTION_WRITE_BASELINE},
    {"suppressions", required_argument, NULL, OPTION_SUPPRESSIONS},
    {"source-root", required_argument, NULL, OPTION_SOURCE_ROOT},
    {"fail-on", required_argument, NULL, OPTION_FAIL_ON},
};

const char reporting_help[] =
    "  --format FORMAT        text (the default), json, sarif, github, junit or html\n"
    "  --output FILE          write the report to FILE\n"
    "  --run N                report on run N of the trace, not the latest that ran tests\n"
    "  --verbose              show every party and frame, and suspects in full\n"
    "  --color WHEN           auto (the default), always or never\n"
    "  --build-tools          also report on cargo, rustc and linkers\n"
    "  --variables            list who writes and reads each variable, under which lock\n"
    "  --fail-on WHAT         what gives status 66: failing, race (the default) or suspect\n"
    "  --baseline FILE        accept the races listed in FILE\n"
    "  --write-baseline FILE  accept today's races, and list them in FILE\n"
    "  --suppressions FILE    accept the races that match the patterns in FILE\n"
    "  --source-root FOLDER   the checkout's top, for paths and source lines in CI formats\n";

static const struct format {
    const char *name;
    output_writer *write;
    bool lists_variables;
    bool needs_variables;
} formats[] = {
    {"text", text_write, true, false},    {"json", json_write, true, false},
    {"sarif", sarif_write, false, false}, {"github", github_write, false, false},
    {"junit", junit_write, false, false}, {"html", html_write, true, true},
};

enum color_choice {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER
};

struct reporting {
    const struct format *format;
    const char *output;
    enum color_choice color;
    enum fail_on fail_on;
    struct output_options output_options;
    struct analysis_options analysis_options;
    VEC(const char *) baseline_paths;
    VEC(const char *) suppression_paths;
    const char *new_baseline_path;

    struct baseline *baseline;
    struct baseline *replaced_baseline; /* what new_baseline_path held */
    struct suppressions *suppressions;
    struct arena arena;
};

struct reporting *reporting_new(void)
{
    struct reporting *reporting = must_allocate(1, sizeof *reporting);
    reporting->format = &formats[0];
    reporting->baseline = baseline_new();
    reporting->replaced_baseline = baseline_new();
    reporting->suppressions = suppressions_new();
    return reporting;
}

void reporting_free(struct reporting *reporting)
{
    if (!reporting)
        return;
    VEC_FREE(reporting->baseline_paths);
    VEC_FREE(reporting->suppression_paths);
    baseline_free(reporting->baseline);
    baseline_free(reporting->replaced_baseline);
    suppressions_free(reporting->suppressions);
    arena_free(&reporting->arena);
    free(reporting);
}

const struct option *reporting_options(struct reporting *reporting, const struct option *own)
{
    size_t count = 0;
    while (own[count].name)
        count++;
    struct option *all =
        arena_allocate(&reporting->arena, count + COUNT_OF(shared_options) + 1, sizeof *all);
    memcpy(all, own, count * sizeof *all);
    memcpy(all + count, shared_options, sizeof shared_options);
    return all;
}

static bool take_format(struct reporting *reporting, const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcasecmp(name, formats[i].name) == 0) {
            reporting->format = &formats[i];
            return true;
        }
    }
    return error_set(error, "unknown format '%s'; use text, json, sarif, github, junit or html",
                     name);
}

static bool take_color(struct reporting *reporting, const char *when, struct error *error)
{
    static const char *const names[] = {
        [COLOR_AUTO] = "auto", [COLOR_ALWAYS] = "always", [COLOR_NEVER] = "never"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(when, names[i]) == 0) {
            reporting->color = (enum color_choice)i;
            return true;
        }
    }
    return error_set(error, "--color takes auto, always or never, not '%s'", when);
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
    reporting->output_options.source_root = arena_text(&reporting->arena, absolute);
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
        return take_format(reporting, argument, error);
    case OPTION_OUTPUT:
        reporting->output = strcmp(argument, "-") == 0 ? NULL : argument;
        return true;
    case OPTION_RUN:
        return reporting_parse_run(argument, &reporting->analysis_options.run, error);
    case OPTION_VERBOSE:
        reporting->output_options.verbose = true;
        return true;
    case OPTION_COLOR:
        return take_color(reporting, argument, error);
    case OPTION_BUILD_TOOLS:
        reporting->analysis_options.build_tools = true;
        return true;
    case OPTION_VARIABLES:
        reporting->output_options.variables = true;
        return true;
    case OPTION_BASELINE:
        VEC_PUSH(reporting->baseline_paths, argument);
        return true;
    case OPTION_WRITE_BASELINE:
        reporting->new_baseline_path = argument;
        return true;
    case OPTION_SUPPRESSIONS:
        VEC_PUSH(reporting->suppression_paths, argument);
        return true;
    case OPTION_SOURCE_ROOT:
        return take_source_root(reporting, argument, error);
    case OPTION_FAIL_ON:
        return take_fail_on(reporting, argument, error);
    default:
        return error_set(error, "unknown option, or one without its value; see --help");
    }
}

static bool read_baseline(struct baseline *baseline, const char *path, struct error *error)
{
    char *text = text_file_read(path, error);
    bool parsed = text && baseline_parse(baseline, path, text, error);
    free(text);
    return parsed;
}

static bool read_suppressions(struct suppressions *suppressions, const char *path,
                              struct error *error)
{
    char *text = text_file_read(path, error);
    bool parsed = text && suppressions_parse(suppressions, path, text, error);
    free(text);
    return parsed;
}

static bool prepare_new_baseline(struct reporting *reporting, struct error *error)
{
    const char *path = reporting->new_baseline_path;
    struct stat status;
    struct error cause;
    if (!output_file_check(path, error))
        return false;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return true;
    return read_baseline(reporting->replaced_baseline, path, &cause) ||
           error_set(error, "will not overwrite %s; delete it or name another file (%s)", path,
                     cause.message);
}

static bool prepare_output(const struct reporting *reporting, struct error *error)
{
    bool taken = output_file_is_same(reporting->output, reporting->new_baseline_path);
    VEC_EACH (path, reporting->baseline_paths)
        taken |= output_file_is_same(reporting->output, *path);
    VEC_EACH (path, reporting->suppression_paths)
        taken |= output_file_is_same(reporting->output, *path);
    if (taken)
        return error_set(error, "--output %s would overwrite a baseline or suppressions file",
                         reporting->output);
    return output_file_check(reporting->output, error);
}

bool reporting_prepare(struct reporting *reporting, struct error *error)
{
    if (reporting->output_options.variables && !reporting->format->lists_variables)
        return error_set(error, "--variables works with the text, json and html formats, not %s",
                         reporting->format->name);
    VEC_EACH (path, reporting->baseline_paths)
        if (!read_baseline(reporting->baseline, *path, error))
            return false;
    VEC_EACH (path, reporting->suppression_paths)
        if (!read_suppressions(reporting->suppressions, *path, error))
            return false;
    return (!reporting->new_baseline_path || prepare_new_baseline(reporting, error)) &&
           (!reporting->output || prepare_output(reporting, error));
}

bool reporting_spares(const struct reporting *reporting, const char *trace, struct error *error)
{
    if (output_file_is_same(trace, reporting->output) ||
        output_file_is_same(trace, reporting->new_baseline_path))
        return error_set(error, "%s is the trace, and will not be overwritten; name another file",
                         trace);
    return true;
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
    options.variables = reporting->output_options.variables || reporting->format->needs_variables;
    return options;
}

bool reporting_accepts(const struct reporting *reporting, const struct finding *finding)
{
    return baseline_accepts(reporting->baseline, finding) ||
           suppressions_accept(reporting->suppressions, finding);
}

/* Moves the accepted ones to report.accepted, and returns how many are left. */
static size_t set_aside(const struct reporting *reporting, struct report *report,
                        struct finding *findings, size_t count)
{
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (reporting->new_baseline_path || reporting_accepts(reporting, &findings[i]))
            VEC_PUSH(report->accepted, findings[i]);
        else
            findings[left++] = findings[i];
    }
    return left;
}

struct baseline_job {
    struct baseline *baseline;
    size_t entries;
};

static void write_baseline(FILE *out, void *context)
{
    struct baseline_job *job = context;
    job->entries = baseline_write(job->baseline, out);
}

/* Suspects go in too: with tests side by side, today's suspect is tomorrow's finding. */
static bool save_baseline(struct reporting *reporting, struct report *report, struct error *error)
{
    struct baseline_job job = {baseline_new(), 0};
    VEC_EACH (finding, report->accepted)
        if (!suppressions_accept(reporting->suppressions, finding))
            baseline_add(job.baseline, finding);
    if (!report->complete)
        baseline_merge(job.baseline, reporting->replaced_baseline);
    bool saved = output_file_write_file(reporting->new_baseline_path, write_baseline, &job, error);
    VEC_PUSH(
        report->notes,
        arena_format(&report->arena, "%s now lists %zu accepted race%s%s",
                     reporting->new_baseline_path, job.entries, job.entries == 1 ? "" : "s",
                     report->complete ? "" : "; none was dropped, as the recording is incomplete"));
    baseline_free(job.baseline);
    return saved;
}

static bool wants_color(const struct reporting *reporting, FILE *out)
{
    if (reporting->color != COLOR_AUTO)
        return reporting->color == COLOR_ALWAYS;
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0) &&
           isatty(fileno(out));
}

struct report_job {
    const struct reporting *reporting;
    const struct report *report;
};

static void write_report(FILE *out, void *context)
{
    const struct report_job *job = context;
    struct output_options options = job->reporting->output_options;
    options.color = wants_color(job->reporting, out);
    job->reporting->format->write(out, job->report, &options);
}

/* A CI step that fails should say why in its log, not only in a file. */
static void explain_status(const struct reporting *reporting, const struct report *report)
{
    struct labels labels = {.report = report};
    if (!report->complete || report->unfinished)
        VEC_EACH (spot, report->blind_spots)
            fprintf(stderr, "envrace: blind spot: %s\n", inert_line(&labels.arena, *spot));
    fprintf(stderr, "envrace: %s; the report is in %s\n", labels_summary(&labels),
            inert_line(&labels.arena, reporting->output));
    arena_free(&labels.arena);
}

int reporting_finish(struct reporting *reporting, struct report *report, FILE *out,
                     struct error *error)
{
    report->findings.count =
        set_aside(reporting, report, report->findings.items, report->findings.count);
    report->suspects.count =
        set_aside(reporting, report, report->suspects.items, report->suspects.count);
    causes_find(report);
    suppressions_review(reporting->suppressions, report);
    if (!reporting->new_baseline_path)
        baseline_review(reporting->baseline, report);
    else if (!save_baseline(reporting, report, error))
        return STATUS_TROUBLE;

    report->fail_on = reporting->fail_on;
    enum gate_result result = gate_judge(report);
    struct report_job job = {reporting, report};
    if (reporting->output ? !output_file_write_file(reporting->output, write_report, &job, error)
                          : !output_file_write_stream(out, "the report", write_report, &job, error))
        return STATUS_TROUBLE;

    if (result == GATE_PASSED)
        return STATUS_CLEAN;
    if (reporting->output)
        explain_status(reporting, report);
    return result == GATE_TRIPPED ? STATUS_RACES : STATUS_INCOMPLETE;
}
