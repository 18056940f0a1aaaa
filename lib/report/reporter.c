#include "report/reporter.h"

#include "report/finding.h"

enum {
    MOST_MERGED_PARTIES = 48
};

enum section {
    SECTION_GUARDED,
    SECTION_SUSPECTS,
    SECTION_FINDINGS
};

struct analysis {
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
    VEC_FREE(report->findings);
    VEC_FREE(report->suspects);
    VEC_FREE(report->guarded);
    VEC_FREE(report->accepted);
    VEC_FREE(report->variables);
    VEC_FREE(report->runs);
    VEC_FREE(report->blind_spots);
    VEC_FREE(report->warnings);
    VEC_FREE(report->notes);
    arena_free(&report->arena);
    VEC_EACH (recording, analysis->recordings)
        recording_close(*recording);
    VEC_FREE(analysis->recordings);
    symbols_free(analysis->symbols);
    free(analysis);
}

bool analysis_add_trace(struct analysis *analysis, const char *path, struct error *error)
{
    struct recording *recording = recording_open(
        path, analysis->options.run, analysis->options.build_tools, analysis->symbols, error);
    if (recording)
        VEC_PUSH(analysis->recordings, recording);
    return recording;
}

struct recording *analysis_recording(struct analysis *analysis)
{
    return VEC_LAST(analysis->recordings);
}

static enum section section_of(const struct finding *finding)
{
    if (finding->verdict == VERDICT_GUARDED)
        return SECTION_GUARDED;
    return finding->doubt ? SECTION_SUSPECTS : SECTION_FINDINGS;
}

static int weight_of(const struct finding *finding)
{
    bool crashed = false;
    for (size_t i = 0; i < finding->access_count; i++)
        crashed |= finding->accesses[i].crashed;
    return (int)section_of(finding) * 64 + (finding->fails || crashed) * 32 +
           (finding->hazard == HAZARD_CRASH) * 4 + (int)finding->evidence;
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = COMPARE(weight_of(b), weight_of(a));
    order = order ? order : strcmp(a->variable, b->variable);
    order = order ? order : COMPARE(a->kind, b->kind);
    return order ? order : strcmp(a->id, b->id);
}

static struct texts unite(struct arena *arena, struct texts one, struct texts other)
{
    text_list all = {0};
    for (size_t i = 0; i < one.count + other.count; i++)
        VEC_PUSH(all, i < one.count ? one.items[i] : other.items[i - one.count]);
    return describe_texts(arena, &all);
}

static bool has_party(const struct finding *finding, const char *party)
{
    for (size_t i = 0; i < finding->parties.count; i++) {
        if (strcmp(finding->parties.items[i], party) == 0)
            return true;
    }
    return false;
}

/* So that the report shows the lines of parties that only OTHER saw, up to a readable number. */
static void add_accesses(struct arena *arena, struct finding *kept, const struct finding *other)
{
    if (kept->parties.count >= MOST_MERGED_PARTIES)
        return;
    struct report_access *all =
        arena_allocate(arena, kept->access_count + other->access_count, sizeof *all);
    memcpy(all, kept->accesses, kept->access_count * sizeof *all);
    for (size_t i = 0; i < other->access_count; i++) {
        if (!has_party(kept, other->accesses[i].party))
            all[kept->access_count++] = other->accesses[i];
    }
    kept->accesses = all;
}

/* The same race from another shard, process or build. */
static void merge(struct arena *arena, struct finding *kept, struct finding other)
{
    if (weight_of(&other) > weight_of(kept)) {
        struct finding weaker = *kept;
        *kept = other;
        other = weaker;
    }
    if (section_of(&other) == section_of(kept)) {
        add_accesses(arena, kept, &other);
        kept->parties = unite(arena, kept->parties, other.parties);
    }
    kept->users = unite(arena, kept->users, other.users);
    kept->variables = unite(arena, kept->variables, other.variables);
}

static void describe_cases(struct analysis *analysis)
{
    struct report *report = &analysis->report;
    VEC(struct finding *) all = {0};
    struct map by_id = {0};
    VEC_EACH (recording, analysis->recordings) {
        VEC_EACH (race, (*recording)->races) {
            struct finding finding = describe_race(*recording, *race);
            /* Six digits can collide, which must not merge two variables. */
            const char *key = arena_format(&report->arena, "%s %d %s", finding.id,
                                           (int)finding.kind, finding.variable);
            void **place = map_place(&by_id, key, strlen(key));
            if (*place) {
                merge(&report->arena, *place, finding);
            } else {
                *place = arena_copy(&report->arena, &finding, 1, sizeof finding);
                VEC_PUSH(all, *place);
            }
        }
    }
    VEC_EACH (finding, all) {
        if (section_of(*finding) == SECTION_FINDINGS)
            VEC_PUSH(report->findings, **finding);
        else if (section_of(*finding) == SECTION_SUSPECTS)
            VEC_PUSH(report->suspects, **finding);
        else
            VEC_PUSH(report->guarded, **finding);
    }
    VEC_SORT(report->findings, compare_findings);
    VEC_SORT(report->suspects, compare_findings);
    VEC_SORT(report->guarded, compare_findings);
    VEC_FREE(all);
    map_free(&by_id);
}

static struct report_run describe_run(const struct recording *recording)
{
    const struct model *model = recording->model;
    struct report_run run = {recording->path, model->summary.number, describe_command(recording),
                             "", ""};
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

struct report *analysis_report(struct analysis *analysis)
{
    struct report *report = &analysis->report;
    report->complete = true;
    describe_cases(analysis);
    VEC_EACH (recording, analysis->recordings) {
        VEC_PUSH(report->runs, describe_run(*recording));
        coverage_assess(report, *recording);
        variables_describe(report, *recording, analysis->options.variables);
        report->reruns += (*recording)->reruns;
        VEC_EACH (warning, (*recording)->warnings)
            VEC_PUSH(report->warnings, *warning);
    }
    VEC_SORT(report->variables, compare_variables);
    size_t count;
    const char *const *warnings = symbols_warnings(analysis->symbols, &count);
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(report->warnings, arena_text(&report->arena, warnings[i]));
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
    char *text = symbols_export(analysis->symbols);
    bool stored = true;
    for (size_t i = 0; stored && i < analysis->recordings.count; i++) {
        const struct recording *recording = analysis->recordings.items[i];
        stored = trace_store_appendix(recording->path, recording->model->summary.number,
                                      APPENDIX_SYMBOLS, text, strlen(text), error);
    }
    free(text);
    return stored;
}
