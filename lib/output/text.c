#include "output/text.h"

#include <inttypes.h>

enum {
    MOST_FULL_CAUSES = 3, /* unless more than that fail a test or can crash */
    MOST_ONE_LINERS = 8,
    MOST_SUSPECTS = 6,
    MOST_PLAIN_SUSPECTS = 2, /* more are folded by their reason */
    MOST_VARIABLES = 3
};

static void write_remark(struct text_page *page, const char *style, const char *label,
                         const char *text)
{
    page_put(page, style, label);
    page_put(page, NULL, " ");
    page_flow(page, NULL, text, "    ");
    page_end_line(page);
}

static size_t write_remarks(struct text_page *page, const char *style, const char *label,
                            const char *const *remarks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        write_remark(page, style, label, remarks[i]);
    return count;
}

static void write_one_liner(struct text_page *page, const char *style, const char *noun,
                            const struct finding *race, const char *text)
{
    write_remark(page, style, arena_format(&page->labels->arena, "%s %s:", noun, race->id), text);
}

static void write_hidden(struct text_page *page, size_t count, size_t most)
{
    if (count > most)
        fprintf(page->out, "and %zu more; --verbose lists them\n", count - most);
}

/* "at src/a.rs:3 by a_test" */
static const char *change_text(struct labels *labels, const struct report_access *write)
{
    const struct frame *site = labels_site_frame(labels, write);
    if (!site || !site->is_user || !site->line)
        return arena_format(&labels->arena, "by %s", write->party);
    return arena_format(&labels->arena, "at %s by %s", labels_place(labels, site), write->party);
}

static const char *brief_standing(struct labels *labels, const struct cause *cause)
{
    const struct finding *race = cause->races[0];
    if (cause->severity != SEVERITY_LATENT)
        return arena_format(&labels->arena, "  [%s%s]", labels_evidence(race->evidence),
                            race->unfinished ? ", unfinished" : "");
    unsigned depth = race->depth;
    for (size_t i = 0; i < cause->race_count; i++)
        depth = cause->races[i]->depth < depth ? cause->races[i]->depth : depth;
    return arena_format(&labels->arena, "; nothing failed%s", labels_depth(labels, depth));
}

static void write_brief_cause(struct text_page *page, const struct cause *cause)
{
    struct labels *labels = page->labels;
    struct arena *arena = &labels->arena;
    const struct finding *race = cause->races[0];
    const char *subject = race->variable, *other = race->other->party;
    if (cause->resources.count > 1)
        subject = arena_format(arena, "%s and %zu more", subject, cause->resources.count - 1);
    if (cause->parties.count > 2)
        other = arena_format(arena, "%s and %zu more", other, cause->parties.count - 2);
    const char *change = change_text(labels, race->write);
    const char *text =
        race->kind == RACE_MEMORY
            ? arena_format(arena, "read by %s beside a change %s", other, change)
            : arena_format(arena, "%s %s, %s by %s",
                           race->kind == RACE_LEAK ? "left changed" : "changed", change,
                           race->kind == RACE_CACHED ? "cached" : "used", other);
    bool is_latent = cause->severity == SEVERITY_LATENT;
    write_one_liner(page, is_latent ? YELLOW : RED, is_latent ? "latent" : "race", race,
                    arena_format(arena, "%s, %s%s", subject, text, brief_standing(labels, cause)));
}

/* Returns how many took only a line. */
static size_t write_causes(struct text_page *page)
{
    const struct report *report = page->labels->report;
    size_t brief = 0, most = page_limit(page, MOST_ONE_LINERS);
    for (size_t i = 0; i < report->cause_count; i++) {
        const struct cause *cause = &report->causes[i];
        bool is_full = cause->severity >= SEVERITY_CRASH || report->cause_count == 1 ||
                       (cause->severity == SEVERITY_UNPROVEN && i < MOST_FULL_CAUSES) ||
                       page->labels->options->verbose;
        if (is_full)
            text_write_cause(page, cause);
        else if (brief++ < most)
            write_brief_cause(page, cause);
    }
    write_hidden(page, brief, most);
    return brief;
}

static const char *why_suspect(struct labels *labels, const struct finding *suspect)
{
    if (suspect->verdict == VERDICT_UNDECIDED && suspect->reason)
        return arena_format(&labels->arena, "undecided: %s", suspect->reason);
    return suspect->doubt ? suspect->doubt : suspect->title;
}

/* Suspects that are in doubt for one reason. */
struct suspect_line {
    const struct finding *first;
    const char *why;
    size_t count;
    VEC(const char *) variables;
};

static void write_suspect_line(struct text_page *page, const struct suspect_line *line)
{
    struct labels *labels = page->labels;
    const struct finding *first = line->first;
    const char *text =
        labels_list(labels, &(struct texts){line->variables.items, line->variables.count},
                    line->variables.count == 2 ? 2 : 1);
    if (line->count > 1)
        text = arena_format(&labels->arena, "%s, in %zu suspects", text, line->count);
    else if (first->other->possible)
        text = arena_format(&labels->arena, "%s (%s)", text, first->other->party);
    else
        text =
            arena_format(&labels->arena, "%s (%s)", text, labels_list(labels, &first->parties, 2));
    write_one_liner(page, YELLOW, "suspect", first,
                    arena_format(&labels->arena, "%s: %s", text, line->why));
}

static size_t write_suspects(struct text_page *page)
{
    struct labels *labels = page->labels;
    bool folds = labels->report->suspects.count > MOST_PLAIN_SUSPECTS;
    VEC(struct suspect_line) lines = {0};
    struct map seen = {0}, named = {0};
    VEC_EACH (suspect, labels->report->suspects) {
        if (!labels_is_new(&seen, labels_suspect_key(labels, suspect)))
            continue;
        const char *why = why_suspect(labels, suspect);
        size_t at = folds ? 0 : lines.count;
        while (at < lines.count && strcmp(lines.items[at].why, why) != 0)
            at++;
        if (at == lines.count)
            VEC_PUSH(lines, (struct suspect_line){.first = suspect, .why = why});
        lines.items[at].count++;
        for (size_t i = 0; i < suspect->variables.count; i++) {
            const char *name = suspect->variables.items[i];
            if (labels_is_new(&named, arena_format(&labels->arena, "%zu %s", at, name)))
                VEC_PUSH(lines.items[at].variables, name);
        }
    }
    size_t count = 0;
    VEC_EACH (line, lines) {
        if (count++ < MOST_SUSPECTS)
            write_suspect_line(page, line);
        VEC_FREE(line->variables);
    }
    write_hidden(page, count, MOST_SUSPECTS);
    VEC_FREE(lines);
    map_free(&seen);
    map_free(&named);
    return count;
}

/* NULL if it is not worth a line. */
static const char *guard_of(struct labels *labels, const struct finding *finding)
{
    const char *guard = finding->guard ? finding->guard : "an order between its users";
    /* Beside a race on the same variable, a bare "guarded" would read as a contradiction. */
    VEC_EACH (race, labels->report->findings) {
        if (strcmp(race->variable, finding->variable) == 0)
            return labels->options->verbose
                       ? arena_format(&labels->arena, "%s, though not against race %s", guard,
                                      race->id)
                       : NULL;
    }
    return guard;
}

struct guard_line {
    const struct finding *first;
    const char *guard;
    VEC(const char *) variables;
};

/* One line for each guard. */
static size_t write_guarded(struct text_page *page)
{
    struct labels *labels = page->labels;
    VEC(struct guard_line) lines = {0};
    struct map seen = {0};
    VEC_EACH (finding, labels->report->guarded) {
        const char *guard = guard_of(labels, finding);
        if (!guard)
            continue;
        const char *key = arena_format(&labels->arena, "%s=%s", finding->variable, guard);
        size_t at = 0;
        while (at < lines.count && strcmp(lines.items[at].guard, guard) != 0)
            at++;
        if (at == lines.count)
            VEC_PUSH(lines, (struct guard_line){.first = finding, .guard = guard});
        if (labels_is_new(&seen, key))
            VEC_PUSH(lines.items[at].variables, finding->variable);
    }
    size_t count = 0, most = page_limit(page, MOST_ONE_LINERS);
    VEC_EACH (line, lines) {
        struct texts names = {line->variables.items, line->variables.count};
        if (count++ < most)
            write_one_liner(
                page, GREEN, "guarded", line->first,
                arena_format(&labels->arena, "%s, by %s",
                             labels_list(labels, &names, page_limit(page, MOST_VARIABLES)),
                             line->guard));
        VEC_FREE(line->variables);
    }
    write_hidden(page, count, most);
    VEC_FREE(lines);
    map_free(&seen);
    return count;
}

/* Returns whether it ended in one-liners, and sets BRIEF to the causes among them. */
static bool write_findings(struct text_page *page, size_t *brief)
{
    const struct report *report = page->labels->report;
    size_t lines = *brief = write_causes(page);
    if (page->labels->options->verbose) {
        VEC_EACH (suspect, report->suspects)
            text_write_race(page, suspect);
        VEC_EACH (accepted, report->accepted)
            write_one_liner(page, DIM, "accepted", accepted, accepted->title);
        lines += report->accepted.count;
    } else {
        lines += write_suspects(page);
    }
    return lines + write_guarded(page) > 0;
}

void text_write_runs(struct text_page *page)
{
    struct labels *labels = page->labels;
    VEC_EACH (run, labels->report->runs) {
        page_put(page, DIM,
                 arena_format(&labels->arena, "run %" PRIu32 " of %s: %s", run->number, run->trace,
                              inert_line(&labels->arena, run->command)));
        page_end_line(page);
    }
}

static void write_summary(struct text_page *page, size_t brief)
{
    struct labels *labels = page->labels;
    const struct report *report = labels->report;
    if (report->findings.count > 1) {
        page_flow(page, BOLD, labels_causes(labels), "    ");
        if (brief || report->cause_count < report->findings.count)
            page_flow(page, NULL, labels->options->verbose ? "" : "; --verbose shows every race",
                      "    ");
        page_end_line(page);
    }
    if (report->next_command) {
        page_put(page, BOLD, arena_format(&labels->arena, "next, %s:", report->next_purpose));
        page_put(page, NULL, " ");
        page_put(page, NULL, report->next_command);
        page_end_line(page);
    }
    text_write_runs(page);
    bool is_clean = report->complete && !report->unfinished && !report->suspects.count;
    /* Scripts read the last line, so it is never broken. */
    page_put(page,
             report->findings.count ? RED
             : is_clean             ? GREEN
                                    : YELLOW,
             labels_summary(labels));
    page_end_line(page);
}

void text_write_remarks(struct text_page *page)
{
    const struct report *report = page->labels->report;
    size_t lines = write_remarks(page, YELLOW, "blind spot:", report->blind_spots.items,
                                 report->blind_spots.count);
    lines +=
        write_remarks(page, YELLOW, "warning:", report->warnings.items, report->warnings.count);
    lines += write_remarks(page, CYAN, "note:", &report->unnoticed,
                           report->unnoticed && page->labels->options->verbose);
    lines += write_remarks(page, CYAN, "note:", report->notes.items, report->notes.count);
    lines += write_remarks(page, CYAN, "note:", &report->lines_hint, report->lines_hint != NULL);
    lines += write_remarks(page, CYAN, "note:", &report->sequential_hint,
                           report->sequential_hint != NULL);
    if (lines)
        page_end_line(page);
}

void text_write(FILE *out, const struct report *report, const struct output_options *options)
{
    struct labels labels = {.report = report, .options = options};
    struct text_page page = page_open(out, &labels);
    size_t brief = 0;

    for (size_t i = 0; !options->variables && i < report->crashes.count; i++)
        text_write_crash(&page, &report->crashes.items[i]);
    if (options->variables)
        text_write_variables(out, &labels);
    else if (write_findings(&page, &brief))
        page_end_line(&page);

    text_write_remarks(&page);
    write_summary(&page, brief);
    arena_free(&labels.arena);
}
