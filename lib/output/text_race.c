/* One race in full, or the races of one cause together. */
#include "output/digest.h"
#include "output/text.h"

enum {
    MOST_CROWD_LINES = 3, /* of writers, and as many of readers */
    MOST_ACCESS_LINES = 4,
    MOST_FAILING_TESTS = 8,
    MOST_FAILURE_LINES = 8,
    MOST_NAMES = 3,
    MOST_VARIABLES = 8,
    PARTY_COLUMN = 38,
    WIDEST_PARTY_COLUMN = 62,
    PATH_COLUMN = 10,
};

static const char MARGIN[] = "          ";

static void begin_row(struct text_page *page, const char *label)
{
    page_pad(page, 2);
    page_put(page, BOLD, label);
    page_pad(page, strlen(MARGIN));
}

static void write_row(struct text_page *page, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    begin_row(page, label);
    page_flow(page, NULL, text, MARGIN);
    page_end_line(page);
}

static void write_stack(struct text_page *page, const struct report_access *access)
{
    for (size_t i = 0; i < access->depth; i++) {
        const struct frame *frame = &access->stack[i];
        struct frame unnamed = *frame;
        unnamed.function = NULL;
        page_pad(page, PATH_COLUMN);
        page_put(page, frame->is_user ? NULL : DIM,
                 arena_format(&page->labels->arena, "#%-2zu %s  %s%s", i,
                              frame->function ? frame->function : "??",
                              labels_place(page->labels, &unnamed),
                              frame->inlined ? "  (inlined)" : ""));
        page_end_line(page);
    }
}

static void write_line(struct text_page *page, const struct digest_line *line, bool with_locks)
{
    const char *remarks = digest_remarks(page->labels, line, with_locks);
    page_pad(page, 4);
    page_put(page, line->access->writes ? YELLOW : CYAN, labels_verb(line->access));
    page_put(page, NULL, " ");
    page_pad(page, PATH_COLUMN);
    page_flow(page, NULL,
              *remarks ? arena_format(&page->labels->arena, "%s  (%s)", line->path, remarks)
                       : line->path,
              MARGIN);
    page_end_line(page);
    if (page->labels->options->verbose)
        write_stack(page, line->access);
}

static const char *group_name(struct text_page *page, const struct digest_group *group)
{
    return labels_list(page->labels, &group->parties, 1);
}

static void write_group(struct text_page *page, const struct digest_group *group, size_t column)
{
    struct labels *labels = page->labels;
    const char *locks = group->line_count ? labels_locks(labels, group->lines[0].access) : "";
    bool locks_vary = false;
    for (size_t i = 1; i < group->line_count; i++)
        locks_vary |= strcmp(locks, labels_locks(labels, group->lines[i].access)) != 0;

    page_pad(page, 2);
    page_put(page, BOLD, group_name(page, group));
    if (!locks_vary && *locks) {
        size_t width = 2 + inert_width(inert_line(&labels->arena, locks));
        if (column + width <= page->width)
            page_pad(page, column);
        if (page->column + width > page->width) {
            page_end_line(page);
            page_pad(page, 2);
        }
        page_put(page, NULL, "  ");
        page_flow(page, NULL, locks, MARGIN);
    }
    page_end_line(page);

    size_t most = page_limit(page, MOST_ACCESS_LINES), hidden = 0;
    for (size_t i = 0; i < group->line_count; i++) {
        const struct report_access *access = group->lines[i].access;
        if (i < most || access->crashed || access->in_flight || group->line_count == most + 1)
            write_line(page, &group->lines[i], locks_vary);
        else
            hidden++;
    }
    if (hidden)
        fprintf(page->out, "    and %zu more lines\n", hidden);
}

static size_t party_column(struct text_page *page, const struct digest *digest, const bool *shown)
{
    size_t column = PARTY_COLUMN;
    for (size_t i = 0; i < digest->group_count; i++) {
        size_t width =
            2 + inert_width(inert_line(&page->labels->arena, group_name(page, &digest->groups[i])));
        if (shown[i] && width > column && width <= WIDEST_PARTY_COLUMN)
            column = width;
    }
    return column;
}

/* One line, with as many of the names as fit in it. */
static void write_rest(struct text_page *page, const struct digest *digest, const bool *shown,
                       bool writes)
{
    size_t count = 0, named = 0;
    for (size_t i = 0; i < digest->group_count; i++)
        count +=
            !shown[i] && digest->groups[i].writes == writes ? digest->groups[i].parties.count : 0;
    if (!count)
        return;
    page_put(
        page, NULL,
        arena_format(&page->labels->arena, "  and %s",
                     labels_count(page->labels, count, writes ? "more writer" : "more reader")));
    for (size_t i = 0; i < digest->group_count && named < MOST_NAMES; i++) {
        const char *name = inert_line(&page->labels->arena, digest->groups[i].parties.items[0]);
        if (shown[i] || digest->groups[i].writes != writes ||
            page->column + inert_width(name) + strlen(": , ...") > page->width)
            continue;
        page_put(page, NULL, named++ ? ", " : ": ");
        page_put(page, NULL, name);
    }
    page_put(page, NULL, named && named < count ? ", ..." : "");
    page_end_line(page);
}

static void write_parties(struct text_page *page, const struct digest *digest)
{
    bool *shown = arena_allocate(&page->labels->arena, digest->group_count, sizeof *shown);
    size_t lines[2] = {0};
    for (size_t i = 0; i < digest->group_count; i++) {
        const struct digest_group *group = &digest->groups[i];
        shown[i] =
            !digest->is_folded || (group->line_count && lines[group->writes] < MOST_CROWD_LINES);
        lines[group->writes] += group->line_count;
    }
    size_t column = party_column(page, digest, shown);
    for (int writes = 1; writes >= 0; writes--) {
        for (size_t i = 0; i < digest->group_count; i++) {
            if (shown[i] && digest->groups[i].writes == writes)
                write_group(page, &digest->groups[i], column);
        }
        write_rest(page, digest, shown, writes);
    }

    const struct report_access *read = digest->races[0]->child_read;
    if (read) {
        struct report_access own = *read;
        own.through = NULL;
        page_put(page, NULL, "  the child process ");
        page_put(page, BOLD, read->through ? read->through : read->party);
        page_end_line(page);
        write_line(page, &(struct digest_line){&own, labels_call_path(page->labels, read), {0}},
                   false);
    }
}

/* The bar keeps a quoted line from passing for one of the report's own. */
static void write_quote(struct text_page *page, const char **lines, size_t count)
{
    static const char margin[] = "          | ";
    size_t most = page_limit(page, MOST_FAILURE_LINES);
    for (size_t i = 0; i < count && i < most; i++) {
        page_put(page, NULL, *lines[i] ? margin : "          |");
        const char *line = lines[i];
        if (!page->labels->options->verbose)
            line = labels_cut(page->labels, line, 2 * (page->width - strlen(margin)));
        page_flow(page, NULL, line, margin);
        page_end_line(page);
    }
    if (count > most)
        fprintf(page->out, "%sand %s\n", MARGIN,
                labels_count(page->labels, count - most, "more line"));
}

static void write_failures(struct text_page *page, const struct digest *digest)
{
    struct labels *labels = page->labels;
    size_t most = page_limit(page, MOST_FAILING_TESTS);
    for (size_t i = 0; i < digest->failure_count && i < most; i++) {
        const struct failing_test *failure = &digest->failures[i];
        size_t count = 0;
        const char **lines = !i || labels->options->verbose
                                 ? inert_lines(&labels->arena, failure->failure, &count)
                                 : NULL;
        write_row(page, i ? "" : "fails",
                  arena_format(&labels->arena, "%s%s", digest_failure_text(labels, failure, !i),
                               count ? ":" : ""));
        write_quote(page, lines, count);
    }
    if (digest->failure_count > most)
        fprintf(page->out, "%sand %s\n", MARGIN,
                labels_count(labels, digest->failure_count - most, "more test"));
}

/* As many as fit in a line: "failing: 55aa19 A  91ba3a B (inherit)  and 2 more". */
static void write_race_row(struct text_page *page, const struct digest *digest, size_t first,
                           size_t end)
{
    struct labels *labels = page->labels;
    enum severity severity = finding_severity(digest->races[first]);
    begin_row(page, first ? "" : "races");
    if (severity != SEVERITY_UNPROVEN || end - first < digest->race_count)
        page_put(page, NULL, arena_format(&labels->arena, "%s: ", labels_severity(severity)));
    for (size_t i = first; i < end; i++) {
        const struct finding *race = digest->races[i];
        const char *item = arena_format(&labels->arena, "%s%s %s", i > first ? "  " : "", race->id,
                                        race->variable);
        if (race->kind != digest->races[0]->kind)
            item = arena_format(&labels->arena, "%s (%s)", item, labels_kind(race->kind));
        size_t rest = i + 1 < end ? strlen("  and 999 more") : 0;
        if (i > first && page->column + strlen(item) + rest > page->width) {
            page_put(page, NULL, arena_format(&labels->arena, "  and %zu more", end - i));
            break;
        }
        page_put(page, NULL, item);
    }
    page_end_line(page);
}

static void write_races(struct text_page *page, const struct digest *digest)
{
    for (size_t first = 0, end = 1; end <= digest->race_count; end++) {
        if (end == digest->race_count ||
            finding_severity(digest->races[end]) != finding_severity(digest->races[first])) {
            write_race_row(page, digest, first, end);
            first = end;
        }
    }
}

static void write_sites(struct text_page *page, const struct cause *cause)
{
    const char *label = "where";
    for (size_t i = 0; i < cause->fix.site_count; i++) {
        const char *site = labels_site(page->labels, &cause->fix.sites[i]);
        write_row(page, label, site);
        label = site ? "" : label;
    }
}

static void write_body(struct text_page *page, const struct finding *const *races, size_t count,
                       const char *fix)
{
    struct labels *labels = page->labels;
    const struct finding *worst = races[0];
    struct digest digest = digest_make(labels, races, count, !labels->options->verbose);
    const struct cause *cause = labels_cause_of(labels, worst);
    write_parties(page, &digest);
    page_end_line(page);
    if (count > 1)
        write_races(page, &digest);
    else if (worst->variables.count > 1)
        write_row(page, "reads",
                  labels_list(labels, &worst->variables, page_limit(page, MOST_VARIABLES)));
    if (labels->options->verbose)
        write_row(page, "in", labels_path(labels, worst->program));
    write_row(page, "damage", digest.damage);
    write_failures(page, &digest);
    write_row(page, "doubt", worst->doubt);
    write_row(page, worst->latent ? "latent" : "rerun", labels_standing(labels, worst));
    write_row(page, "risk", digest.riskiest->risk);
    const char *elsewhere = digest.riskiest->elsewhere;
    if (elsewhere && *elsewhere)
        write_row(page, "", arena_format(&labels->arena, "elsewhere: %s", elsewhere));
    write_row(page, "fix", fix);
    if (labels->options->verbose && cause && cause->race_count == 1)
        write_sites(page, cause);
    if (worst->replay) {
        /* A command stays on one line, to be copied. */
        begin_row(page, worst->is_suspect && worst->verdict == VERDICT_NONE ? "settle" : "replay");
        page_put(page, NULL, worst->replay);
        page_end_line(page);
    }
}

/* CAUSE, which may be NULL, is one that has more races than these. */
static const char *body_text(struct labels *labels, const struct finding *const *races,
                             size_t count, const char *fix, const struct cause *cause)
{
    struct page_capture capture;
    struct text_page page = page_begin_capture(&capture, labels);
    if (!page.out)
        return "";
    write_body(&page, races, count, fix);
    if (cause)
        write_row(&page, "cause",
                  arena_format(&labels->arena, "one change cures this and %s: %s",
                               labels_count(labels, cause->race_count - 1, "other race"),
                               cause->advice));
    return page_end_capture(&capture, &page);
}

const char *text_finding_body(struct labels *labels, const struct finding *finding)
{
    const struct cause *cause = labels_cause_of(labels, finding);
    return body_text(labels, &finding, 1, finding->fix,
                     cause && cause->race_count > 1 ? cause : NULL);
}

const char *text_cause_body(struct labels *labels, const struct cause *cause)
{
    return body_text(labels, cause->races, cause->race_count,
                     cause->race_count > 1 ? cause->advice : cause->races[0]->fix, NULL);
}

static void write_heading(struct text_page *page, const char *style, const char *head,
                          const char *title, const struct finding *worst)
{
    page_put(page, style, head);
    page_put(page, NULL, " ");
    page_flow(page, BOLD, title, "    ");
    const char *tag = arena_format(&page->labels->arena, "   [%s]",
                                   worst->latent ? "latent" : labels_evidence(worst->evidence));
    page_flow(page, NULL, tag, "    ");
    page_end_line(page);
    page_end_line(page);
}

void text_write_race(struct text_page *page, const struct finding *race)
{
    write_heading(page, race->is_suspect ? YELLOW : RED,
                  arena_format(&page->labels->arena,
                               "%s %s:", race->is_suspect ? "suspect" : "race", race->id),
                  race->title, race);
    write_body(page, &race, 1, race->fix);
    page_end_line(page);
}

void text_write_cause(struct text_page *page, const struct cause *cause)
{
    if (cause->race_count == 1) {
        text_write_race(page, cause->races[0]);
        return;
    }
    write_heading(page, RED,
                  arena_format(&page->labels->arena, "%zu races, one cause:", cause->race_count),
                  cause->title, cause->races[0]);
    if (!page->labels->options->verbose) {
        write_body(page, cause->races, cause->race_count, cause->advice);
        page_end_line(page);
        return;
    }
    write_row(page, "fix", cause->advice);
    write_sites(page, cause);
    page_end_line(page);
    for (size_t i = 0; i < cause->race_count; i++)
        text_write_race(page, cause->races[i]);
}
