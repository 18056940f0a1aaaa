/* Workflow commands that GitHub Actions turns into annotations. */
#include "output/github.h"

#include <string.h>

#include "output/standing.h"

enum {
    MOST_ANNOTATIONS = 10,  /* that GitHub shows of each level, for one step */
    LONGEST_MESSAGE = 4096, /* the runner cuts off the rest */
    KEPT_END = 1500
};

static void write_escaped(FILE *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            fprintf(out, "%%%02X", (unsigned char)*text);
        else
            fputc(*text, out);
    }
}

static void write_property(FILE *out, struct labels *labels, const char *name, const char *value)
{
    fprintf(out, "%s=", name);
    write_escaped(out, inert_line(&labels->arena, value), "%\r\n:,");
}

static bool is_inside_character(const char *at)
{
    return ((unsigned char)*at & 0xc0) == 0x80;
}

/* The fix and the replay line come last, so it is the middle that gives way. */
static const char *shortened(struct arena *arena, const char *lines)
{
    static const char gap[] = "\n[... the text report has what is left out here ...]\n";
    size_t length = strlen(lines);
    if (length <= LONGEST_MESSAGE)
        return lines;
    const char *head_end = lines + LONGEST_MESSAGE - KEPT_END - strlen(gap);
    const char *tail = lines + length - KEPT_END, *next_line = strchr(tail, '\n');
    while (is_inside_character(head_end))
        head_end--;
    while (is_inside_character(tail))
        tail++;
    return arena_format(arena, "%.*s%s%s", (int)(head_end - lines), lines, gap,
                        next_line ? next_line + 1 : inert_line(arena, tail));
}

/* LINES are inert already. */
static void write_message(FILE *out, struct labels *labels, const char *lines)
{
    fputs("::", out);
    write_escaped(out, shortened(&labels->arena, lines), "%\r\n");
    fputc('\n', out);
}

void github_annotate(FILE *out, struct labels *labels, struct source_tree *tree,
                     const struct alert *alert, const char *heading)
{
    static const char *const levels[] = {
        [ALERT_NOTE] = "notice", [ALERT_WARNING] = "warning", [ALERT_ERROR] = "error"};
    fprintf(out, "::%s ", levels[alert->level]);
    if (alert->anchor) {
        write_property(out, labels, "file", source_tree_path(tree, alert->anchor->file));
        fprintf(out, ",line=%u,", alert->anchor->line);
        if (alert->anchor->column)
            fprintf(out, "col=%u,", alert->anchor->column);
    }
    write_property(out, labels, "title", heading);
    /* The log shows only the message, so it has to stand alone. */
    char *lines = arena_format(&labels->arena, "%s\n\n%s", alert->title, alert->body);
    lines[strlen(lines) - 1] = '\0';
    write_message(out, labels, lines);
}

static void write_alert(FILE *out, struct labels *labels, struct source_tree *tree,
                        struct alert alert)
{
    struct arena *arena = &labels->arena;
    const struct finding *worst = alert.races[0];
    const char *heading =
        arena_format(arena, "envrace %s %s", worst->is_suspect ? "suspect" : "race", worst->id);
    if (alert.race_count > 1)
        heading = arena_format(arena, "%s and %zu more", heading, alert.race_count - 1);
    alert.title = arena_format(arena, "%s [%s]", alert.title,
                               worst->latent ? "latent" : labels_evidence(worst->evidence));
    github_annotate(out, labels, tree, &alert, heading);
}

static void write_remark(FILE *out, struct labels *labels, const char *level, const char *title,
                         const char *text)
{
    fprintf(out, "::%s title=%s", level, title);
    write_message(out, labels, inert_line(&labels->arena, text));
}

void github_write_remarks(FILE *out, struct labels *labels)
{
    const struct report *report = labels->report;
    const char *level = report->complete && !report->unfinished ? "warning" : "error";
    VEC_EACH (spot, report->blind_spots)
        write_remark(out, labels, level, "envrace blind spot", *spot);
    VEC_EACH (warning, report->warnings)
        write_remark(out, labels, "warning", "envrace", *warning);
    VEC_EACH (note, report->notes)
        write_remark(out, labels, "notice", "envrace", *note);
}

void github_write(FILE *out, const struct report *report, const struct output_options *options)
{
    struct labels labels = {report, options, {0}};
    struct source_tree *tree = source_tree_open(&labels);

    size_t count;
    const struct alert *alerts = alerts_list(&labels, tree, &count);
    for (size_t i = 0; i < count; i++)
        write_alert(out, &labels, tree, alerts[i]);
    github_write_remarks(out, &labels);
    if (report->cause_count > MOST_ANNOTATIONS)
        fprintf(out,
                "::warning title=envrace::GitHub annotates %d of the %zu causes; "
                "the step's log has them all\n",
                MOST_ANNOTATIONS, report->cause_count);
    fprintf(out, "envrace: %s\n", labels_summary(&labels));

    source_tree_close(tree);
    arena_free(&labels.arena);
}
