#include "audit/audit.h"

#include <sys/stat.h>

#include "audit/advice.h"
#include "audit/company.h"
#include "audit/readers.h"
#include "base/file_times.h"
#include "report/blind_spots/assurance.h"
#include "report/hints.h"

struct auditor {
    struct audit *audit;
    struct project project;
    struct places places;
    struct readers readers;
    const char *loss; /* why no call can be cleared, or NULL */
};

static const struct access *first_in_company(const write_list *writes)
{
    VEC_EACH (write, *writes) {
        if (!company_is_absent(write->access))
            return write->access;
    }
    return NULL;
}

/* A row that a write with no line may belong to is neither cleared nor accused. */
static void judge_unplaced(struct auditor *auditor, const struct access *write,
                           struct audit_site *site)
{
    site->state = AUDIT_THREADED;
    site->evidence = arena_format(&auditor->audit->arena,
                                  "a write of %s in %s has no source line, and may be this call's",
                                  *write->name ? write->name : "the environment",
                                  path_base(write->thread->image->executable));
    site->fix = "get the source lines, and audit again";
}

static void judge(struct auditor *auditor, const struct place *place, struct audit_site *site)
{
    struct project *project = &auditor->project;
    const struct access *shown = first_in_company(&place->writes);
    const struct access *unplaced = place->writes.count     ? first_in_company(&place->unplaced)
                                    : place->unplaced.count ? place->unplaced.items[0].access
                                                            : NULL;
    if (shown) {
        site->reader = readers_find(&auditor->readers, project, &place->writes, &shown);
        site->state = site->reader && !site->reader->doubt ? AUDIT_UNSOUND : AUDIT_THREADED;
        company_describe(project, shown, site);
        site->fix = audit_advise(project, place, shown);
    } else if (unplaced) {
        judge_unplaced(auditor, unplaced, site);
    } else if (!place->writes.count) {
        site->state = AUDIT_NOT_RUN;
        site->evidence = place->source->crate ? "the command never reached it, or it wrote nothing"
                                              : "the command never reached it";
        site->fix = "audit a command that reaches it";
    } else if (auditor->loss) {
        site->state = AUDIT_THREADED;
        site->evidence =
            arena_format(project->arena, "its recorded writes were alone, but %s", auditor->loss);
        site->fix = "audit a whole recording: a shorter run, or one with a larger ENVRACE_SIZE";
    } else {
        site->state = AUDIT_ALONE;
        site->evidence = "the process had one thread, every time that it ran";
    }
}

static void add_once(struct map *seen, text_list *list, const char *text)
{
    void **slot = map_place(seen, text, strlen(text));
    if (!*slot)
        VEC_PUSH(*list, text);
    *slot = seen;
}

static struct audit_site describe(struct auditor *auditor, struct place *place)
{
    struct arena *arena = &auditor->audit->arena;
    struct audit_site site = {.place = place->line,
                              .call = place->call,
                              .writes = place->writes.count,
                              .callers = describe_texts(arena, &place->callers)};
    text_list variables = {0}, tests = {0};
    struct map seen_variables = {0}, seen_tests = {0};
    VEC_EACH (write, place->writes) {
        const struct access *access = write->access;
        add_once(&seen_variables, &variables, touch_of_access(access).name);
        if (access->test)
            add_once(&seen_tests, &tests, access->test->name);
        site.program = access->thread->image->executable;
    }
    if (!variables.count && place->source->variable)
        VEC_PUSH(variables, arena_text(arena, place->source->variable));
    map_free(&seen_variables);
    map_free(&seen_tests);
    site.variables = describe_texts(arena, &variables);
    site.tests = describe_texts(arena, &tests);
    judge(auditor, place, &site);
    return site;
}

static int compare_sites(const void *left, const void *right)
{
    const struct audit_site *a = left, *b = right;
    const struct source_line *one = &a->place, *other = &b->place;
    int order = COMPARE(a->state, b->state);
    order = order ? order : COMPARE(!one->file, !other->file);
    order = order || !one->file ? order : strcmp(one->file, other->file);
    order = order ? order : COMPARE(one->line, other->line);
    order = order ? order : COMPARE(one->column, other->column);
    order =
        order ? order
              : strcmp(one->function ? one->function : "", other->function ? other->function : "");
    return order ? order : strcmp(a->call, b->call);
}

static bool is_newer(const char *path, const char *other)
{
    struct stat one, two;
    return stat(path, &one) == 0 && stat(other, &two) == 0 &&
           file_time_is_later(file_times_of(&one).modified, file_times_of(&two).modified);
}

static void note_limits(struct auditor *auditor)
{
    struct report *report = auditor->audit->report;
    struct places *places = &auditor->places;
    if (auditor->project.ran_rust && !auditor->project.is_cargos)
        assurance_limit(report, LISTED,
                        "no cargo workspace was found, so calls that never ran are listed only for "
                        "the files in which one did; name it with --source-root");
    VEC_EACH (path, places->sources.unreadable)
        assurance_limit(report, LISTED,
                        "%s cannot be read as Rust, so calls in it that never ran are not listed",
                        project_line_at(&auditor->project, *path, 0, 0).file);
    VEC_EACH (path, places->changed_files) {
        if (is_newer(*path, report->runs.items[0].trace))
            assurance_limit(report, VOIDS_ASSURANCE,
                            "%s has changed since it was recorded, so its rows do not match its "
                            "lines; record again",
                            project_line_at(&auditor->project, *path, 0, 0).file);
    }
    VEC_EACH (program, places->lineless_programs) {
        bool is_doctest = is_doctest_binary(*program);
        assurance_limit(report, LISTED, "some writes in %s have no line; %s",
                        is_doctest ? "doctests" : path_base(*program),
                        is_doctest ? "rustdoc builds them without debug information"
                        : auditor->project.is_cargos ? hints_rust_lines(&report->arena, *program)
                                                     : "for source lines, build with -g");
    }
}

struct audit *audit_make(struct analysis *analysis, const char *source_root)
{
    struct audit *audit = must_allocate(1, sizeof *audit);
    audit->report = analysis_survey(analysis);
    struct auditor auditor = {.audit = audit, .places.project = &auditor.project};
    project_open(&auditor.project, &audit->arena, analysis, audit->report, source_root);
    audit->root = auditor.project.root;
    audit->checkout = auditor.project.checkout;
    if (auditor.project.is_cargos)
        rust_sources_add_tree(&auditor.places.sources, audit->root);
    const struct recording *recording;
    for (size_t i = 0; (recording = analysis_recording_at(analysis, i)); i++) {
        places_add_writes(&auditor.places, recording);
        auditor.loss = auditor.loss ? auditor.loss : company_may_be_lost(recording);
    }
    places_add_rest(&auditor.places);

    VEC_EACH (place, auditor.places.all) {
        if ((*place)->leads_to_another && !(*place)->writes.count)
            continue;
        VEC_PUSH(audit->sites, describe(&auditor, *place));
        audit->counts[VEC_LAST(audit->sites).state]++;
    }
    VEC_SORT(audit->sites, compare_sites);
    note_limits(&auditor);
    analysis_add_symbol_warnings(analysis);
    readers_free(&auditor.readers);
    places_free(&auditor.places);
    project_close(&auditor.project);
    return audit;
}

void audit_free(struct audit *audit)
{
    if (!audit)
        return;
    VEC_FREE(audit->sites);
    arena_free(&audit->arena);
    free(audit);
}
