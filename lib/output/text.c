#include "output/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_PARTIES = 4,
    MOST_ACCESS_LINES = 4,
    MOST_FAILURE_LINES = 8,
    MOST_NAMES = 3,
    MOST_VARIABLES = 8,
    MOST_ONE_LINERS = 20,
    PARTY_COLUMN = 36,
    WIDEST_PARTY_COLUMN = 60,
    LABEL_COLUMN = 6,
};

static const char BOLD[] = "1", DIM[] = "2", RED[] = "1;31", GREEN[] = "32", YELLOW[] = "33",
                  CYAN[] = "36";

struct page {
    FILE *out;
    struct labels *labels;
    bool color;
};

/* Every string from the model is printed through here. STYLE may be NULL. */
static const char *paint(struct page *page, const char *style, const char *text)
{
    text = inert_line(&page->labels->arena, text);
    if (!page->color || !style || !*text)
        return text;
    return arena_format(&page->labels->arena, "\033[%sm%s\033[0m", style, text);
}

static size_t limit(const struct page *page, size_t usual)
{
    return page->labels->options->verbose ? SIZE_MAX : usual;
}

static void write_labelled(struct page *page, const char *label, const char *text)
{
    if (text && *text)
        fprintf(page->out, "  %s%*s  %s\n", paint(page, BOLD, label),
                LABEL_COLUMN - (int)strlen(label), "", paint(page, NULL, text));
}

static void write_stack(struct page *page, const struct report_access *access)
{
    for (size_t i = 0; i < access->depth; i++) {
        const struct frame *frame = &access->stack[i];
        struct frame unnamed = *frame;
        unnamed.function = NULL;
        const char *line = arena_format(
            &page->labels->arena, "#%-2zu %s  %s%s", i, frame->function ? frame->function : "??",
            labels_place(page->labels, &unnamed), frame->inlined ? "  (inlined)" : "");
        fprintf(page->out, "          %s\n", paint(page, frame->is_user ? NULL : DIM, line));
    }
}

/* What sets this access apart, beyond its place. */
static const char *access_remarks(struct labels *labels, const struct finding *finding,
                                  const struct report_access *access, bool with_locks)
{
    const char *items[6];
    struct texts remarks = {items, 0};
    bool spawns = strcmp(access->op, "spawn") == 0;
    bool named = access->variable && *access->variable &&
                 (finding->kind == RACE_MEMORY || strcmp(access->variable, finding->variable) != 0);
    if (access->value)
        items[remarks.count++] = arena_format(&labels->arena, "%s=%s",
                                              named ? access->variable : "value", access->value);
    else if (named)
        items[remarks.count++] = access->variable;
    if (access->through && access != finding->child_read)
        items[remarks.count++] =
            arena_format(&labels->arena, "%s %s", spawns ? "starts" : "inside", access->through);
    if (with_locks)
        items[remarks.count++] = labels_locks(labels, access);
    if (access->crashed)
        items[remarks.count++] = "CRASHED in this call";
    if (labels->options->verbose && access->count > 1)
        items[remarks.count++] = labels_count(labels, access->count, "time");
    if (!remarks.count)
        return "";
    return arena_format(&labels->arena, "  (%s)", labels_list(labels, &remarks, SIZE_MAX));
}

static const char *access_line(struct page *page, const struct finding *finding,
                               const struct report_access *access, bool with_locks)
{
    struct labels *labels = page->labels;
    const char *verb = arena_format(&labels->arena, "%-5s", labels_verb(access));
    return arena_format(&labels->arena, "    %s %s%s\n",
                        paint(page, access->writes ? YELLOW : CYAN, verb),
                        paint(page, NULL, labels_call_path(labels, access)),
                        paint(page, NULL, access_remarks(labels, finding, access, with_locks)));
}

static void write_party(struct page *page, const struct finding *finding, size_t first,
                        size_t column)
{
    struct labels *labels = page->labels;
    size_t end = labels_party_end(finding, first);
    const char *party = inert_line(&labels->arena, finding->accesses[first].party);
    const char *locks = labels_locks(labels, &finding->accesses[first]);
    bool locks_vary = false;
    for (size_t i = first + 1; i < end; i++)
        locks_vary |= strcmp(locks, labels_locks(labels, &finding->accesses[i])) != 0;

    size_t width = inert_width(party);
    fprintf(page->out, "  %s", paint(page, BOLD, party));
    if (!locks_vary)
        fprintf(page->out, "%*s  %s", width < column ? (int)(column - width) : 0, "",
                paint(page, NULL, locks));
    fputc('\n', page->out);

    /* Stacks that differ only in folded frames would print alike. */
    struct map seen = {0};
    size_t lines = 0;
    for (size_t i = first; i < end; i++) {
        const struct report_access *access = &finding->accesses[i];
        const char *line = access_line(page, finding, access, locks_vary);
        void **place = map_place(&seen, line, strlen(line));
        if (*place && !labels->options->verbose)
            continue;
        *place = &seen;
        if (lines++ < limit(page, MOST_ACCESS_LINES) || access->crashed)
            fputs(line, page->out);
        if (labels->options->verbose)
            write_stack(page, access);
    }
    if (lines > limit(page, MOST_ACCESS_LINES))
        fprintf(page->out, "    and %zu more\n", lines - MOST_ACCESS_LINES);
    map_free(&seen);
}

static void write_parties(struct page *page, const struct finding *finding)
{
    struct labels *labels = page->labels;
    struct map shown = {0};
    size_t column = PARTY_COLUMN;
    size_t end = 0;
    /* Of a crowd, only the pair that shows the race best. */
    size_t most = limit(page, finding->parties.count > MOST_PARTIES ? 2 : MOST_PARTIES);
    for (size_t n = 0; end < finding->access_count && n < most; n++) {
        const char *party = finding->accesses[end].party;
        size_t width = inert_width(inert_line(&labels->arena, party));
        if (width > column && width <= WIDEST_PARTY_COLUMN)
            column = width;
        *map_place(&shown, party, strlen(party)) = &shown;
        end = labels_party_end(finding, end);
    }
    for (size_t first = 0; first < end; first = labels_party_end(finding, first))
        write_party(page, finding, first, column);

    VEC(const char *) others = {0};
    for (size_t i = 0; i < finding->parties.count; i++)
        if (!map_get(&shown, finding->parties.items[i], strlen(finding->parties.items[i])))
            VEC_PUSH(others, finding->parties.items[i]);
    if (others.count) {
        size_t named =
            others.count < limit(page, MOST_NAMES) ? others.count : limit(page, MOST_NAMES);
        const char *list = labels_list(labels, &(struct texts){others.items, named}, SIZE_MAX);
        fprintf(page->out, "  and %zu more: %s%s\n", others.count, paint(page, NULL, list),
                named < others.count ? ", ..." : "");
    }
    VEC_FREE(others);
    map_free(&shown);

    const struct report_access *read = finding->child_read;
    if (read) {
        fprintf(page->out, "  the child process %s\n",
                paint(page, BOLD, read->through ? read->through : read->party));
        fputs(access_line(page, finding, read, false), page->out);
        if (labels->options->verbose)
            write_stack(page, read);
    }
}

static void write_failure(struct page *page, const struct finding *finding)
{
    size_t count;
    const char **lines = inert_lines(&page->labels->arena, finding->failure, &count);
    write_labelled(page, "fails",
                   arena_format(&page->labels->arena, "%s, when this order is forced%s",
                                finding->failing_test ? finding->failing_test : "the program",
                                count ? ":" : ""));
    /* The bar keeps a quoted line from passing for one of the report's own. */
    for (size_t i = 0; i < count && i < limit(page, MOST_FAILURE_LINES); i++)
        fprintf(page->out, "          |%s%s\n", *lines[i] ? " " : "", paint(page, NULL, lines[i]));
    if (count > limit(page, MOST_FAILURE_LINES))
        fprintf(page->out, "          and %s\n",
                labels_count(page->labels, count - MOST_FAILURE_LINES, "more line"));
}

static void write_body(struct page *page, const struct finding *finding)
{
    write_parties(page, finding);
    fputc('\n', page->out);
    if (finding->variables.count > 1)
        write_labelled(page, "reads",
                       labels_list(page->labels, &finding->variables, limit(page, MOST_VARIABLES)));
    if (page->labels->options->verbose)
        write_labelled(page, "in", labels_path(page->labels, finding->program));
    if (finding->fails)
        write_failure(page, finding);
    write_labelled(page, "doubt", finding->doubt);
    if (finding->verdict == VERDICT_UNDECIDED)
        write_labelled(page, "rerun",
                       arena_format(&page->labels->arena, "undecided: %s",
                                    inert_line(&page->labels->arena, finding->reason)));
    write_labelled(page, "risk", finding->risk);
    if (finding->elsewhere)
        write_labelled(page, "",
                       arena_format(&page->labels->arena, "elsewhere: %s", finding->elsewhere));
    write_labelled(page, "fix", finding->fix);
    bool replays = !finding->replay || starts_with(finding->replay, "envrace replay");
    write_labelled(page, replays ? "replay" : "settle", finding->replay);
}

const char *text_finding_body(struct labels *labels, const struct finding *finding)
{
    char *text = NULL;
    size_t size = 0;
    struct page page = {open_memstream(&text, &size), labels, false};
    if (!page.out)
        return "";
    write_body(&page, finding);
    fclose(page.out);
    const char *kept = arena_text(&labels->arena, text);
    free(text);
    return kept ? kept : "";
}

static void write_finding(struct page *page, const char *noun, const char *style,
                          const struct finding *finding)
{
    const char *head = arena_format(&page->labels->arena, "%s %s:", noun, finding->id);
    fprintf(page->out, "%s %s   [%s]\n\n", paint(page, style, head),
            paint(page, BOLD, finding->title), labels_evidence(finding->evidence));
    write_body(page, finding);
    fputc('\n', page->out);
}

static const char *suspect_line(struct labels *labels, const struct finding *suspect)
{
    const char *parties = labels_list(labels, &suspect->parties, 2);
    const char *why = suspect->doubt ? suspect->doubt : suspect->title;
    if (suspect->verdict == VERDICT_UNDECIDED && suspect->reason)
        why = arena_format(&labels->arena, "undecided: %s", suspect->reason);
    const char *line = arena_format(&labels->arena, "%s (%s): %s", suspect->variable, parties, why);
    if (suspect->replay)
        line = arena_format(&labels->arena, "%s; %s: %s", line,
                            suspect->verdict == VERDICT_NONE ? "to settle it" : "try",
                            suspect->replay);
    return line;
}

static const char *guarded_line(struct labels *labels, const struct finding *finding)
{
    /* Beside a leak of the same variable, a bare "guarded" would read as a contradiction. */
    VEC_EACH (race, labels->report->findings)
        if (strcmp(race->variable, finding->variable) == 0 && finding->guard)
            return arena_format(&labels->arena, "%s, by %s, though not against race %s",
                                finding->variable, finding->guard, race->id);
    return arena_format(&labels->arena, "%s, by %s", finding->variable,
                        finding->guard ? finding->guard : "an order between its users");
}

static const char *accepted_line(struct labels *labels, const struct finding *finding)
{
    (void)labels;
    return finding->title;
}

struct one_liners {
    const char *label;
    const char *style;
    const char *(*describe)(struct labels *labels, const struct finding *finding);
    bool one_per_variable; /* else one for each distinct line */
};

static size_t write_one_liners(struct page *page, const struct one_liners *kind,
                               const struct finding *findings, size_t count)
{
    struct map seen = {0};
    size_t lines = 0;
    for (size_t i = 0; i < count; i++) {
        const char *line = kind->describe(page->labels, &findings[i]);
        const char *key = kind->one_per_variable ? findings[i].variable : line;
        void **place = map_place(&seen, key, strlen(key));
        if (*place)
            continue;
        *place = &seen;
        if (lines++ < limit(page, MOST_ONE_LINERS))
            fprintf(page->out, "%s %s: %s\n", paint(page, kind->style, kind->label),
                    paint(page, kind->style, findings[i].id), paint(page, NULL, line));
    }
    if (lines > limit(page, MOST_ONE_LINERS))
        fprintf(page->out, "and %zu more; --verbose lists them\n", lines - MOST_ONE_LINERS);
    map_free(&seen);
    return lines;
}

static size_t write_remarks(struct page *page, const char *label, const char *style,
                            const char *const *remarks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(page->out, "%s %s\n", paint(page, style, label), paint(page, NULL, remarks[i]));
    return count;
}

/* Advice for a build without debug information; a missing binary has its own warning. */
static void hint_at_lines(struct page *page)
{
    const struct report *report = page->labels->report;
    bool is_rust = false;
    if (!report->findings.count || report->warnings.count)
        return;
    VEC_EACH (finding, report->findings) {
        for (size_t a = 0; a < finding->access_count; a++) {
            const struct report_access *access = &finding->accesses[a];
            for (size_t i = 0; i < access->depth; i++) {
                const struct frame *at = &access->stack[i];
                if (at->is_user && at->line)
                    return;
                is_rust |= at->function && starts_with(at->function, "std::sys::");
            }
        }
    }
    fprintf(page->out, "%s for source lines, build with %s\n\n", paint(page, CYAN, "note:"),
            is_rust ? "debug information, as by CARGO_PROFILE_RELEASE_DEBUG=true" : "-g");
}

static void write_findings(struct page *page)
{
    static const struct one_liners suspects = {"suspect", YELLOW, suspect_line, true};
    static const struct one_liners guarded = {"guarded", GREEN, guarded_line, false};
    static const struct one_liners accepted = {"accepted", DIM, accepted_line, false};
    const struct report *report = page->labels->report;
    bool verbose = page->labels->options->verbose;
    size_t lines = 0;

    VEC_EACH (finding, report->findings)
        write_finding(page, "race", RED, finding);
    hint_at_lines(page);
    if (verbose) {
        VEC_EACH (suspect, report->suspects)
            write_finding(page, "suspect", YELLOW, suspect);
        lines += write_one_liners(page, &accepted, report->accepted.items, report->accepted.count);
    } else {
        lines += write_one_liners(page, &suspects, report->suspects.items, report->suspects.count);
    }
    lines += write_one_liners(page, &guarded, report->guarded.items, report->guarded.count);
    if (lines)
        fputc('\n', page->out);
}

void text_write(FILE *out, const struct report *report, const struct output_options *options)
{
    struct labels labels = {report, options, {0}};
    struct page page = {out, &labels, options->color};

    if (options->variables)
        text_write_variables(out, &labels);
    else
        write_findings(&page);

    size_t lines = write_remarks(&page, "blind spot:", YELLOW, report->blind_spots.items,
                                 report->blind_spots.count);
    lines +=
        write_remarks(&page, "warning:", YELLOW, report->warnings.items, report->warnings.count);
    lines += write_remarks(&page, "note:", CYAN, report->notes.items, report->notes.count);
    if (lines)
        fputc('\n', out);

    VEC_EACH (run, report->runs) {
        const char *line = arena_format(&labels.arena, "run %" PRIu32 " of %s: %s", run->number,
                                        run->trace, inert_line(&labels.arena, run->command));
        fprintf(out, "%s\n", paint(&page, DIM, line));
    }
    const char *style = report->complete && !report->suspects.count ? GREEN : YELLOW;
    fprintf(out, "%s\n",
            paint(&page, report->findings.count ? RED : style, labels_summary(&labels)));
    arena_free(&labels.arena);
}
