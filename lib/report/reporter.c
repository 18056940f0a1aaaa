#include "report/reporter.h"

#include "report/blind_spots/nextest.h"
#include "report/blind_spots/sequential.h"
#include "report/blind_spots/unshown.h"
#include "report/causes.h"
#include "report/findings/crashes.h"
#include "report/findings/finding.h"
#include "report/findings/finding_list.h"
#include "report/findings/lock_refs.h"
#include "report/programs.h"
#include "rerun/store.h"

/* A run that crashed before the one that is reported. */
struct earlier_crash {
    struct recording *recording;
    uint32_t later_run;
    bool can_recur; /* so it is among the recordings too, and its races count */
};

struct analysis {
    VEC(struct earlier_crash) earlier_crashes;
    struct analysis_options options;
    struct symbols *symbols;
    VEC(struct recording *) recordings;
    struct report report;
};

struct analysis *analysis_new(const struct analysis_options *options)
{
    struct analysis *analysis = must_allocate(1, sizeof *analysis);
    analysis->options = *options;
    analysis->symbols = symbols_new();
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    struct report *report = &analysis->report;
    VEC_FREE(report->crashes);
    VEC_FREE(report->findings);
    VEC_FREE(report->suspects);
    VEC_FREE(report->guarded);
    VEC_FREE(report->accepted);
    VEC_FREE(report->variables);
    VEC_FREE(report->runs);
    VEC_FREE(report->programs);
    VEC_FREE(report->blind_spots);
    VEC_FREE(report->warnings);
    VEC_FREE(report->notes);
    VEC_FREE(report->lock_uses);
    arena_free(&report->arena);
    VEC_EACH (recording, analysis->recordings)
        recording_close(*recording);
    VEC_EACH (earlier, analysis->earlier_crashes)
        recording_close(earlier->can_recur ? NULL : earlier->recording);
    VEC_FREE(analysis->earlier_crashes);
    VEC_FREE(analysis->recordings);
    symbols_free(analysis->symbols);
    free(analysis);
}

static struct recording *open_run(struct analysis *analysis, const char *path, uint32_t run,
                                  struct error *error)
{
    const struct analysis_options *options = &analysis->options;
    return store_open(path,
                      &(struct recording_options){.run = run,
                                                  .build_tools = options->build_tools,
                                                  .sequential = options->sequential},
                      analysis->symbols, error);
}

static void add_earlier_crash(struct analysis *analysis, const struct recording *later)
{
    uint32_t run = crashes_earlier_run(later);
    struct recording *crashed =
        run ? open_run(analysis, later->path, run, &(struct error){0}) : NULL;
    if (!crashed)
        return;
    bool can_recur = crashes_can_recur(crashed, later);
    VEC_PUSH(analysis->earlier_crashes,
             (struct earlier_crash){crashed, later->model->summary.number, can_recur});
    if (can_recur)
        VEC_PUSH(analysis->recordings, crashed);
}

static void describe_crashes(struct analysis *analysis)
{
    VEC_EACH (recording, analysis->recordings) {
        bool is_earlier = false;
        VEC_EACH (earlier, analysis->earlier_crashes)
            is_earlier |= earlier->recording == *recording;
        if (!is_earlier)
            crashes_describe(&analysis->report, *recording, 0);
    }
    VEC_EACH (earlier, analysis->earlier_crashes)
        crashes_describe(&analysis->report, earlier->recording, earlier->later_run);
}

void analysis_choose_run(struct analysis *analysis, uint32_t run)
{
    analysis->options.run = run;
}

bool analysis_add_trace(struct analysis *analysis, const char *path, struct error *error)
{
    struct recording *recording = open_run(analysis, path, analysis->options.run, error);
    if (recording && !analysis->options.run)
        add_earlier_crash(analysis, recording);
    if (recording)
        VEC_PUSH(analysis->recordings, recording);
    return recording;
}

struct symbols *analysis_symbols(struct analysis *analysis)
{
    return analysis->symbols;
}

struct recording *analysis_recording(struct analysis *analysis)
{
    return VEC_LAST(analysis->recordings);
}

const struct recording *analysis_recording_at(const struct analysis *analysis, size_t index)
{
    return index < analysis->recordings.count ? analysis->recordings.items[index] : NULL;
}

static void describe_races(struct analysis *analysis)
{
    struct finding_list all = {0};
    VEC_EACH (recording, analysis->recordings) {
        programs_describe(&analysis->report, (*recording)->model);
        finding_list_add(&all, *recording);
    }
    finding_list_finish(&all, &analysis->report);
}

static struct report_run describe_run(const struct recording *recording)
{
    const struct model *model = recording->model;
    struct report_run run = {
        recording->path, model->summary.number, describe_command(recording), "", "", false};
    run.is_service = describe_is_service(model);
    if (model->images.count) {
        run.folder = image_folder(model->images.items[0]->record);
        run.libc = describe_libc(model->images.items[0]);
    }
    return run;
}

static int compare_variables(const void *left, const void *right)
{
    const struct variable_use *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->program, b->program);
}

static void note_once(struct report *report, const char *note)
{
    VEC_EACH (known, report->notes)
        note = note && strcmp(*known, note) == 0 ? NULL : note;
    if (note)
        VEC_PUSH(report->notes, note);
}

static void survey(struct report *report, const struct recording *recording)
{
    VEC_PUSH(report->runs, describe_run(recording));
    coverage_assess(report, recording);
    VEC_EACH (warning, recording->warnings)
        VEC_PUSH(report->warnings, *warning);
}

struct report *analysis_survey(struct analysis *analysis)
{
    analysis->report.complete = true;
    VEC_EACH (recording, analysis->recordings)
        survey(&analysis->report, *recording);
    return &analysis->report;
}

void analysis_add_symbol_warnings(struct analysis *analysis)
{
    struct report *report = &analysis->report;
    size_t count;
    const char *const *warnings = symbols_warnings(analysis->symbols, &count);
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(report->warnings, arena_text(&report->arena, warnings[i]));
}

struct report *analysis_report(struct analysis *analysis)
{
    struct report *report = &analysis->report;
    report->complete = true;
    describe_crashes(analysis);
    describe_races(analysis);
    VEC_EACH (recording, analysis->recordings) {
        note_once(report, sequential_reason(&report->arena, *recording));
        describe_suite_locks(report, *recording);
        note_once(report, nextest_advice(&report->arena, *recording));
        survey(report, *recording);
        unshown_gather(report, *recording);
        variables_describe(report, *recording, analysis->options.variables);
        report->reruns += (*recording)->reruns;
    }
    unshown_explain_masked(report);
    causes_find(report);
    VEC_SORT(report->variables, compare_variables);
    analysis_add_symbol_warnings(analysis);
    return report;
}

bool analysis_pack(struct analysis *analysis, struct error *error)
{
    /* Any later format or option may need the stacks that only the timelines show. */
    struct report scratch = {0};
    VEC_EACH (recording, analysis->recordings) {
        if (!analysis->options.variables)
            variables_describe(&scratch, *recording, true);
    }
    VEC_FREE(scratch.variables);
    return analysis_store_symbols(analysis, error);
}

bool analysis_store_symbols(struct analysis *analysis, struct error *error)
{
    char *text = symbols_export(analysis->symbols);
    bool stored = true;
    for (size_t i = 0; stored && i < analysis->recordings.count; i++) {
        const struct recording *recording = analysis->recordings.items[i];
        stored = trace_store_appendix(recording->path, recording->model->summary.number,
                                      APPENDIX_SYMBOLS, text, strlen(text), error);
        /* Another machine lacks the project's configuration as well. */
        if (stored && recording->options.promises.count && !recording->reruns)
            stored = store_verdicts(recording, error);
    }
    free(text);
    return stored;
}
