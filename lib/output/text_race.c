/* One race in full, or the races of one cause together. */
#include "output/text.h"
#include "output/text_parties.h"

enum {
    MOST_FAILURE_LINES = 8,
    MOST_VARIABLES = 8,
};

static void begin_row(struct text_page *page, const char *label)
{
    page_pad(page, 2);
    page_put(page, BOLD, label);
    page_pad(page, strlen(TEXT_MARGIN));
}

static void write_row(struct text_page *page, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    begin_row(page, label);
    page_flow(page, NULL, text, TEXT_MARGIN);
    page_end_line(page);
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
        fprintf(page->out, "%sand %s\n", TEXT_MARGIN,
                labels_count(page->labels, count - most, "more line"));
}

static void write_failure(struct text_page *page, const struct failing_test *failure, bool is_first)
{
    struct labels *labels = page->labels;
    size_t count = 0;
    const char **lines = inert_lines(&labels->arena, failure->failure, &count);
    write_row(page, is_first ? "fails" : "",
              arena_format(&labels->arena, "%s%s", digest_failure_text(labels, failure, is_first),
                           count ? ":" : ""));
    write_quote(page, lines, count);
}

static void write_failures(struct text_page *page, const struct digest *digest)
{
    struct labels *labels = page->labels;
    struct texts others = {arena_allocate(&labels->arena, digest->failure_count, sizeof(char *)),
                           0};
    for (size_t i = 0; i < digest->failure_count; i++) {
        if (i < page_limit(page, 1))
            write_failure(page, &digest->failures[i], i == 0);
        else
            others.items[others.count++] = digest_failure_name(labels, &digest->failures[i]);
    }
    if (!others.count)
        return;
    page_put(page, NULL, TEXT_MARGIN "and ");
    page_put(page, NULL, labels_count(labels, others.count, "more test"));
    page_put_some(page, &others, TEXT_MARGIN);
    page_end_line(page);
}

/* "55aa19 A", or "91ba3a B (inherit)" for a race of another kind than the first. */
static const char *race_item(struct labels *labels, const struct digest *digest, size_t index)
{
    const struct finding *race = digest->races[index];
    const char *item = arena_format(&labels->arena, "%s %s", race->id, race->variable);
    return race->kind == digest->races[0]->kind
               ? item
               : arena_format(&labels->arena, "%s (%s)", item, labels_kind(race->kind));
}

/* The races from FIRST to END, which have one severity, or as many as fit in a line:
 * "failing: 55aa19 A  91ba3a B  and 2 more". */
static const char *race_list(struct text_page *page, const struct digest *digest, size_t first,
                             size_t end)
{
    struct arena *arena = &page->labels->arena;
    enum severity severity = finding_severity(digest->races[first]);
    const char *list = race_item(page->labels, digest, first);
    if (severity != SEVERITY_UNPROVEN || end - first < digest->race_count)
        list = arena_format(arena, "%s: %s", labels_severity(severity), list);
    for (size_t i = first + 1; i < end; i++) {
        const char *longer =
            arena_format(arena, "%s  %s", list, race_item(page->labels, digest, i));
        size_t rest = i + 1 < end ? strlen("  and 999 more") : 0;
        if (strlen(TEXT_MARGIN) + strlen(longer) + rest > page->width)
            return arena_format(arena, "%s  and %zu more", list, end - i);
        list = longer;
    }
    return list;
}

static void write_race_lists(struct text_page *page, const struct digest *digest)
{
    begin_row(page, "races");
    for (size_t first = 0, end = 1; end <= digest->race_count; end++) {
        if (end < digest->race_count &&
            finding_severity(digest->races[end]) == finding_severity(digest->races[first]))
            continue;
        const char *list = race_list(page, digest, first, end);
        if (first && page->column + strlen(";  ") + strlen(list) > page->width) {
            page_end_line(page);
            begin_row(page, "");
        } else if (first) {
            page_put(page, NULL, ";  ");
        }
        page_put(page, NULL, list);
        first = end;
    }
    page_end_line(page);
}

static void write_each_race(struct text_page *page, const struct digest *digest)
{
    struct labels *labels = page->labels;
    for (size_t i = 0; i < digest->race_count; i++) {
        const struct finding *race = digest->races[i];
        const char *standing = labels_standing(labels, race);
        begin_row(page, i ? "" : "races");
        page_flow(page, NULL,
                  arena_format(&labels->arena, "race %s: %s  [%s%s%s]", race->id, race->title,
                               labels_severity(finding_severity(race)), standing ? ": " : "",
                               standing ? standing : ""),
                  TEXT_MARGIN "    ");
        page_end_line(page);
    }
}

static void write_body(struct text_page *page, const struct digest *digest)
{
    struct labels *labels = page->labels;
    bool is_verbose = labels->options->verbose;
    const struct finding *worst = digest->races[0];
    text_write_parties(page, digest);
    page_end_line(page);
    if (digest->race_count > 1 && is_verbose)
        write_each_race(page, digest);
    else if (digest->race_count > 1)
        write_race_lists(page, digest);
    else if (worst->variables.count > 1)
        write_row(page, "reads",
                  labels_list(labels, &worst->variables, page_limit(page, MOST_VARIABLES)));
    if (is_verbose)
        write_row(page, "in", labels_path(labels, worst->program));
    write_row(page, "damage", digest->damage);
    write_failures(page, digest);
    write_row(page, "doubt", worst->doubt);
    write_row(page, worst->latent ? "latent" : "rerun", labels_standing(labels, worst));
    write_row(page, "risk", digest->risk);
    const char *elsewhere = digest->riskiest->elsewhere;
    if (elsewhere && *elsewhere)
        write_row(page, "", arena_format(&labels->arena, "elsewhere: %s", elsewhere));
    write_row(page, "fix", digest->fix);
    const struct cause *cause = is_verbose ? labels_cause_of(labels, worst) : NULL;
    if (cause && cause->race_count == digest->race_count) {
        struct texts sites = labels_sites(labels, cause);
        for (size_t i = 0; i < sites.count; i++)
            write_row(page, i ? "" : "where", sites.items[i]);
    }
    if (worst->replay) {
        /* A command stays on one line, to be copied. */
        begin_row(page, worst->is_suspect && worst->verdict == VERDICT_NONE ? "settle" : "replay");
        page_put(page, NULL, worst->replay);
        page_end_line(page);
    }
}

/* CAUSE, which may be NULL, is one that has more races than DIGEST. */
static const char *body_text(struct labels *labels, struct digest digest, const struct cause *cause)
{
    struct page_capture capture;
    struct text_page page = page_begin_capture(&capture, labels);
    if (!page.out)
        return "";
    write_body(&page, &digest);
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
    return body_text(labels, digest_of_race(labels, finding),
                     cause && cause->race_count > 1 ? cause : NULL);
}

const char *text_cause_body(struct labels *labels, const struct cause *cause)
{
    return body_text(labels, digest_of_cause(labels, cause), NULL);
}

static void write_in_full(struct text_page *page, struct digest digest)
{
    struct arena *arena = &page->labels->arena;
    const struct finding *worst = digest.races[0];
    page_put(
        page, worst->is_suspect ? YELLOW : RED,
        digest.race_count > 1
            ? arena_format(arena, "%zu races, one cause:", digest.race_count)
            : arena_format(arena, "%s %s:", worst->is_suspect ? "suspect" : "race", worst->id));
    page_put(page, NULL, " ");
    page_flow(page, BOLD, digest.title, "    ");
    page_flow(
        page, NULL,
        arena_format(arena, "   [%s]", worst->latent ? "latent" : labels_evidence(worst->evidence)),
        "    ");
    page_end_line(page);
    page_end_line(page);
    write_body(page, &digest);
    page_end_line(page);
}

void text_write_race(struct text_page *page, const struct finding *race)
{
    write_in_full(page, digest_of_race(page->labels, race));
}

void text_write_cause(struct text_page *page, const struct cause *cause)
{
    write_in_full(page, digest_of_cause(page->labels, cause));
}
