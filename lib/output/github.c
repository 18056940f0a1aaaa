/* Workflow commands that GitHub Actions turns into annotations. */
#include <string.h>

#include "output/source_tree.h"
#include "output/text.h"

/* GitHub shows this many annotations of each level for one step. */
enum {
    MOST_ANNOTATIONS = 10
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

/* LINES are inert already. */
static void write_message(FILE *out, const char *lines)
{
    fputs("::", out);
    write_escaped(out, lines, "%\r\n");
    fputc('\n', out);
}

static void write_finding(FILE *out, struct labels *labels, struct source_tree *tree,
                          const struct finding *finding, bool suspect)
{
    fprintf(out, "::%s ", suspect ? "notice" : "error");
    const struct frame *anchor = source_tree_anchor(tree, finding);
    if (anchor) {
        write_property(out, labels, "file", source_tree_path(tree, anchor->file));
        fprintf(out, ",line=%u,", anchor->line);
        if (anchor->column)
            fprintf(out, "col=%u,", anchor->column);
    }
    write_property(
        out, labels, "title",
        arena_format(&labels->arena, "envrace %s %s", suspect ? "suspect" : "race", finding->id));
    /* The log shows only the message, so it has to stand alone. */
    char *lines =
        arena_format(&labels->arena, "%s [%s]\n\n%s", inert_line(&labels->arena, finding->title),
                     labels_evidence(finding->evidence), text_finding_body(labels, finding));
    lines[strlen(lines) - 1] = '\0';
    write_message(out, lines);
}

static void write_remark(FILE *out, struct labels *labels, const char *level, const char *title,
                         const char *text)
{
    fprintf(out, "::%s title=%s", level, title);
    write_message(out, inert_line(&labels->arena, text));
}

void github_write(FILE *out, const struct report *report, const struct output_options *options)
{
    struct labels labels = {report, options, {0}};
    struct source_tree *tree = source_tree_open(&labels);

    VEC_EACH (finding, report->findings)
        write_finding(out, &labels, tree, finding, false);
    VEC_EACH (suspect, report->suspects)
        write_finding(out, &labels, tree, suspect, true);
    const char *level = report->complete ? "warning" : "error";
    VEC_EACH (spot, report->blind_spots)
        write_remark(out, &labels, level, "envrace blind spot", *spot);
    VEC_EACH (warning, report->warnings)
        write_remark(out, &labels, "warning", "envrace", *warning);
    VEC_EACH (note, report->notes)
        write_remark(out, &labels, "notice", "envrace", *note);
    if (report->findings.count > MOST_ANNOTATIONS)
        fprintf(out,
                "::warning title=envrace::GitHub annotates %d of the %zu races; "
                "the step's log has them all\n",
                MOST_ANNOTATIONS, report->findings.count);
    fprintf(out, "envrace: %s\n", labels_summary(&labels));

    source_tree_close(tree);
    arena_free(&labels.arena);
}
