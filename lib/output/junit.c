/* JUnit XML: a case for each race, and one for the recording itself, so that none is empty. */
#include "output/markup.h"
#include "output/source_tree.h"
#include "output/text.h"

struct junit {
    FILE *out;
    struct labels labels;
    struct source_tree *tree;
};

static void write_attribute(struct junit *junit, const char *name, const char *value)
{
    fprintf(junit->out, " %s=\"", name);
    markup_write(junit->out, inert_line(&junit->labels.arena, value));
    fputc('"', junit->out);
}

/* OUTCOME is the element inside the case; NULL for one that passes. */
static void write_case(struct junit *junit, const struct finding *finding, const char *outcome,
                       const char *prefix)
{
    struct labels *labels = &junit->labels;
    FILE *out = junit->out;
    fputs("    <testcase", out);
    write_attribute(junit, "name",
                    arena_format(&labels->arena, "%s (%s)", finding->variable, finding->id));
    fprintf(out, " classname=\"envrace.%s\" time=\"0\"", labels_kind(finding->kind));
    const struct frame *anchor = source_tree_anchor(junit->tree, finding);
    if (anchor) {
        write_attribute(junit, "file", source_tree_path(junit->tree, anchor->file));
        fprintf(out, " line=\"%u\"", anchor->line);
    }
    if (!outcome) {
        fputs("/>\n", out);
        return;
    }
    fprintf(out, ">\n      <%s", outcome);
    write_attribute(junit, "message",
                    arena_format(&labels->arena, "%s%s%s", prefix,
                                 finding->latent ? "latent: " : "", finding->title));
    if (!*prefix)
        write_attribute(junit, "type", labels_kind(finding->kind));
    fputs(">\n", out);
    markup_write(out, text_finding_body(labels, finding));
    fprintf(out, "</%s>\n    </testcase>\n", outcome);
}

static void write_lines(struct junit *junit, const char *label, const char *const *lines,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fputs(label, junit->out);
        markup_write(junit->out, inert_line(&junit->labels.arena, lines[i]));
        fputc('\n', junit->out);
    }
}

static void write_recording_case(struct junit *junit)
{
    const struct report *report = junit->labels.report;
    FILE *out = junit->out;
    fputs("    <testcase name=\"the recording is complete\" classname=\"envrace\" time=\"0\">\n",
          out);
    if (!report->complete || report->unfinished) {
        fprintf(out, "      <error message=\"%s\" type=\"incomplete\">",
                report->complete ? "the proof is unfinished" : "the recording is incomplete");
        write_lines(junit, "", report->blind_spots.items, report->blind_spots.count);
        fputs("</error>\n", out);
    }
    fputs("      <system-out>", out);
    write_lines(junit, "blind spot: ", report->blind_spots.items, report->blind_spots.count);
    write_lines(junit, "warning: ", report->warnings.items, report->warnings.count);
    write_lines(junit, "note: ", report->notes.items, report->notes.count);
    VEC_EACH (run, report->runs)
        write_lines(junit, "command: ", &run->command, 1);
    fprintf(out, "%s</system-out>\n    </testcase>\n", labels_summary(&junit->labels));
}

void junit_write(FILE *out, const struct report *report, const struct output_options *options)
{
    struct junit junit = {out, {report, options, {0}}, NULL};
    junit.tree = source_tree_open(&junit.labels);
    size_t skipped = report->suspects.count + report->accepted.count;
    const char *totals = arena_format(
        &junit.labels.arena,
        "name=\"envrace\" tests=\"%zu\" failures=\"%zu\" errors=\"%d\" skipped=\"%zu\" time=\"0\"",
        report->findings.count + skipped + report->guarded.count + 1, report->findings.count,
        !report->complete || report->unfinished, skipped);

    fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s>\n",
            totals, totals);
    for (size_t c = 0; c < report->cause_count; c++) {
        for (size_t r = 0; r < report->causes[c].race_count; r++)
            write_case(&junit, report->causes[c].races[r], "failure", "");
    }
    VEC_EACH (suspect, report->suspects)
        write_case(&junit, suspect, "skipped", "suspect: ");
    VEC_EACH (accepted, report->accepted)
        write_case(&junit, accepted, "skipped", "accepted: ");
    VEC_EACH (guarded, report->guarded)
        write_case(&junit, guarded, NULL, "");
    write_recording_case(&junit);
    fputs("  </testsuite>\n</testsuites>\n", out);

    source_tree_close(junit.tree);
    arena_free(&junit.labels.arena);
}
