#include "report/hints.h"

#include <ctype.h>

#include "report/advice/fix.h"
#include "report/blind_spots/sequential.h"

static bool has_source_line(const struct finding *finding)
{
    for (size_t i = 0; i < finding->access_count; i++) {
        if (fix_entry_frame(&finding->accesses[i]))
            return true;
    }
    return false;
}

/* The folder of PROGRAM's cargo profile, as "release" in target/release/deps/app-1f; else NULL. */
static char *profile_folder(struct arena *arena, const char *program, bool *is_test)
{
    const char *above[5] = {"", "", "", "", ""}; /* the folders' names, the nearest first */
    char *path = arena_text(arena, program), *slash = strrchr(path, '/');
    for (size_t i = 0; slash && i < COUNT_OF(above); i++) {
        *slash = '\0';
        slash = strrchr(path, '/');
        above[i] = slash ? slash + 1 : path;
    }
    /* From 1.100 on, cargo has build/PACKAGE/HASH/out in place of deps. */
    size_t depth = strcmp(above[0], "out") == 0 && strcmp(above[3], "build") == 0
                       ? 4
                       : strcmp(above[0], "deps") == 0;
    *is_test = depth > 0;
    if (!*is_test && (!strstr(program, "/target/") || strcmp(above[0], "target") == 0))
        return NULL;
    depth += strcmp(above[0], "examples") == 0;
    return *above[depth] ? arena_text(arena, above[depth]) : NULL;
}

const char *hints_rust_lines(struct arena *arena, const char *program)
{
    if (is_doctest_binary(program))
        return "a doctest has no source lines, as rustdoc deletes its binary after running it";
    bool is_test = false;
    char *profile = profile_folder(arena, program, &is_test);
    if (!profile)
        return "for source lines, build with rustc -g";
    if (strcmp(profile, "debug") == 0)
        profile = arena_text(arena, is_test ? "test" : "dev");
    for (char *at = profile; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    return arena_format(arena,
                        "for source lines, build with CARGO_PROFILE_%s_DEBUG=true "
                        "CARGO_PROFILE_%s_STRIP=false",
                        profile, profile);
}

/* A binary that is gone or rebuilt has its own warning. */
static const char *lines_hint(struct report *report)
{
    if (!report->findings.count || report->warnings.count)
        return NULL;
    VEC_EACH (finding, report->findings) {
        if (has_source_line(finding))
            return NULL;
    }
    const struct finding *worst = report->causes[0].races[0];
    switch (worst->language) {
    case LANGUAGE_RUST:
        return hints_rust_lines(&report->arena, worst->program);
    case LANGUAGE_GO:
        return "for source lines, build with `go build` or `go test -c`, without -ldflags -s or -w";
    case LANGUAGE_C:
        return "for source lines, build with -g; if it was stripped since, name its debug file's "
               "folder in ENVRACE_DEBUG_DIR";
    default:
        return NULL;
    }
}

static bool can_be_patched(struct arena *arena, const struct cause *cause)
{
    const struct finding *race = cause->races[0];
    bool is_cargos_test = false;
    profile_folder(arena, race->program, &is_cargos_test);
    if (race->plan && race->plan->first_by_hand)
        return false;
    return is_cargos_test && race->language == LANGUAGE_RUST && !race->by_thread &&
           race->write->test && (fix_is_locking(cause->fix.kind) || cause->fix.kind == FIX_RESTORE);
}

static void set_next(struct report *report, const char *purpose, const char *verb)
{
    report->next_purpose = purpose;
    report->next_command =
        arena_format(&report->arena, "envrace %s -- %s", verb, report->runs.items[0].command);
}

static void choose_next(struct report *report)
{
    bool patchable = false, untried = false, unsettled = false;
    for (size_t i = 0; i < report->cause_count; i++)
        patchable |= can_be_patched(&report->arena, &report->causes[i]);
    VEC_EACH (finding, report->findings)
        untried |= finding->verdict == VERDICT_NONE && finding->replay;
    VEC_EACH (suspect, report->suspects)
        unsettled |= suspect->verdict == VERDICT_NONE && suspect->replay;
    const struct finding *worst = report->cause_count ? report->causes[0].races[0] : NULL;

    if (patchable) {
        set_next(report, "for a patch", "fix");
    } else if (untried && !report->reruns) {
        set_next(report, "to see what can fail", "run");
    } else if (worst) {
        report->next_purpose = "to check your fix";
        report->next_command = worst->replay;
    } else if (unsettled && !report->reruns) {
        set_next(report, "to settle it", "run");
    } else if (report->suspects.count) {
        report->next_purpose = "to try the order yourself";
        report->next_command = report->suspects.items[0].replay;
    }
}

void hints_give(struct report *report)
{
    report->lines_hint = lines_hint(report);
    report->sequential_hint = sequential_suggestion(report);
    report->next_command = report->next_purpose = NULL;
    if (report->runs.count && !report->runs.items[0].is_service)
        choose_next(report);
}
