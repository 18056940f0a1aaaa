#include <inttypes.h>

#include "audit/formats/formats.h"
#include "output/text.h"

enum {
    MOST_NAMES = 4,
    STATE_COLUMN = 10,
    DETAIL_COLUMN = 12
};

static size_t most_names(const struct labels *labels)
{
    return labels->options->verbose ? SIZE_MAX : MOST_NAMES;
}

const char *audit_summary(struct labels *labels, const struct audit *audit)
{
    const size_t *counts = audit->counts;
    const char *summary =
        !audit->sites.count
            ? "no place writes the environment"
            : arena_format(&labels->arena,
                           "%s write%s the environment: %zu unsound, %zu threaded, %zu alone, "
                           "%zu not run",
                           labels_count(labels, audit->sites.count, "place"),
                           audit->sites.count == 1 ? "s" : "", counts[AUDIT_UNSOUND],
                           counts[AUDIT_THREADED], counts[AUDIT_ALONE], counts[AUDIT_NOT_RUN]);
    return audit->report->complete
               ? summary
               : arena_format(&labels->arena, "%s; the recording is incomplete", summary);
}

const char *audit_site_title(struct labels *labels, const struct audit_site *site)
{
    return !site->variables.count
               ? site->call
               : arena_format(&labels->arena, "%s of %s", site->call,
                              labels_list(labels, &site->variables, most_names(labels)));
}

static const char *reader_text(struct arena *arena, const struct audit_reader *reader)
{
    const char *text = reader->call;
    if (reader->under && strcmp(reader->under, reader->call) != 0)
        text = arena_format(arena, "%s under %s", text, reader->under);
    if (reader->place.file && !reader->is_threads_start)
        text = arena_format(arena, "%s at %s", text, source_line_text(arena, &reader->place));
    text = arena_format(arena, "%s, in %s", text, reader->party);
    if (reader->is_threads_start)
        text =
            arena_format(arena, "%s, started at %s", text, source_line_text(arena, &reader->place));
    return arena_format(arena, "%s, looks up %s", text, reader->variable);
}

static const char *threads_text(struct labels *labels, const struct audit_site *site)
{
    struct arena *arena = &labels->arena;
    const char *text = site->evidence;
    for (size_t i = 0; i < site->thread_count; i++) {
        const struct audit_threads *threads = &site->threads[i];
        if (i == most_names(labels))
            return arena_format(arena, "%s; and more, which --verbose names", text);
        text = arena_format(arena, "%s%s %s", text, i ? ";" : ":", threads->name);
        if (threads->count > 1)
            text = arena_format(arena, "%s and %zu more", text, threads->count - 1);
        if (threads->started.file)
            text = arena_format(arena, "%s, started at %s", text,
                                source_line_text(arena, &threads->started));
    }
    return text;
}

static void write_detail(struct text_page *page, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    page_put(page, DIM, arena_format(&page->labels->arena, "  %s", label));
    page_pad(page, DETAIL_COLUMN);
    page_flow(page, NULL, text, arena_format(&page->labels->arena, "%*s", DETAIL_COLUMN, ""));
    page_end_line(page);
}

static void write_details(struct text_page *page, const struct audit_site *site)
{
    struct labels *labels = page->labels;
    if (site->reader) {
        write_detail(page, "reader", reader_text(&labels->arena, site->reader));
        write_detail(page, "in doubt", site->reader->doubt);
    }
    write_detail(page, "evidence", threads_text(labels, site));
    write_detail(page, "callers", labels_list(labels, &site->callers, most_names(labels)));
    write_detail(page, "tests", labels_list(labels, &site->tests, most_names(labels)));
    write_detail(page, "fix", site->fix);
}

const char *audit_site_body(struct labels *labels, const struct audit_site *site)
{
    struct page_capture capture;
    struct text_page page = page_begin_capture(&capture, labels);
    if (!page.out)
        return "\n";
    write_details(&page, site);
    return page_end_capture(&capture, &page);
}

static void write_site(struct text_page *page, const struct audit_site *site, bool in_full)
{
    static const char *const styles[AUDIT_STATES] = {RED, YELLOW, GREEN, DIM};
    struct labels *labels = page->labels;
    page_put(page, styles[site->state], audit_state_names[site->state]);
    page_pad(page, STATE_COLUMN);
    page_put(page, BOLD, source_line_text(&labels->arena, &site->place));
    page_put(page, NULL, "  ");
    page_flow(page, NULL, audit_site_title(labels, site), "    ");
    page_end_line(page);
    if (in_full) {
        write_details(page, site);
        page_end_line(page);
    } else {
        write_detail(page, "callers", labels_list(labels, &site->callers, most_names(labels)));
    }
}

void audit_write_text(FILE *out, const struct audit *audit, const struct output_options *options)
{
    struct labels labels = {.report = audit->report, .options = options};
    struct text_page page = page_open(out, &labels);
    bool in_full = true;
    VEC_EACH (site, audit->sites) {
        in_full = options->verbose || site->state < AUDIT_ALONE;
        write_site(&page, site, in_full);
    }
    if (!in_full && audit->counts[AUDIT_NOT_RUN])
        write_detail(&page, "",
                     "(a call that was not run is not cleared: audit a command that reaches it)");
    if (!in_full)
        page_end_line(&page);
    text_write_remarks(&page);
    text_write_runs(&page);
    bool is_clear = audit->report->complete && audit->counts[AUDIT_ALONE] == audit->sites.count;
    page_put(&page,
             audit->counts[AUDIT_UNSOUND] ? RED
             : is_clear                   ? GREEN
                                          : YELLOW,
             audit_summary(&labels, audit));
    page_end_line(&page);
    arena_free(&labels.arena);
}
