#include "steps/report_outputs.h"

#include <strings.h>
#include <unistd.h>

#include "common/output_file.h"
#include "options/option_table.h"
#include "output/standing.h"

static const struct format {
    const char *name;
    const char *ending;
    output_writer *write;
    audit_writer *write_audit; /* NULL if an audit lacks the format */
    bool lists_variables;
    bool needs_variables;
} formats[] = {
    {"text", ".txt", text_write, audit_write_text, true, false},
    {"json", ".json", json_write, audit_write_json, true, false},
    {"sarif", ".sarif", sarif_write, audit_write_sarif, false, false},
    {"github", NULL, github_write, audit_write_github, false, false},
    {"junit", ".xml", junit_write, NULL, false, false},
    {"html", ".html", html_write, NULL, true, true},
};

static bool add_format(struct report_outputs *outputs, const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcasecmp(name, formats[i].name) == 0) {
            VEC_PUSH(outputs->formats, &formats[i]);
            outputs->unused_format = &formats[i];
            return true;
        }
    }
    return error_set(error, "unknown format '%s'; use text, json, sarif%s", name,
                     outputs->is_audit ? " or github" : ", github, junit or html");
}

static void add_path(struct report_outputs *outputs, const char *path)
{
    VEC_PUSH(outputs->destinations,
             (struct destination){strcmp(path, "-") == 0 ? NULL : path, outputs->unused_format});
    outputs->unused_format = NULL;
}

static const struct format *format_by_ending(const char *path)
{
    const char *ending = path ? strrchr(path_base(path), '.') : NULL;
    for (size_t i = 0; ending && i < COUNT_OF(formats); i++) {
        if (formats[i].ending && strcasecmp(ending, formats[i].ending) == 0)
            return &formats[i];
    }
    return NULL;
}

/* The format of a lone PATH. Its ending outranks a mere setting, but SARIF is JSON too. */
static const struct format *lone_format(const struct options *options, const char *path,
                                        const struct format *chosen)
{
    const struct format *named = format_by_ending(path);
    bool is_overruled = named && chosen && options_have_flag(options, "output") &&
                        !options_have_flag(options, "format") &&
                        !(named->write == json_write && chosen->write == sarif_write);
    return chosen && !is_overruled ? chosen : named ? named : &formats[0];
}

static bool pair_formats(struct report_outputs *outputs, const struct options *options,
                         struct error *error)
{
    size_t count = outputs->destinations.count, given = outputs->formats.count;
    const struct format *last = given ? VEC_LAST(outputs->formats) : &formats[0];
    if (count <= 1) {
        const char *path = count ? outputs->destinations.items[0].path : NULL;
        VEC_EACH (format, outputs->formats) {
            if (*format != last)
                fprintf(stderr,
                        "envrace: warning: --format %s replaces --format %s; for both, give "
                        "each its --output (`--output -` is standard output)\n",
                        last->name, (*format)->name);
        }
        outputs->destinations.count = 0;
        VEC_PUSH(outputs->destinations,
                 (struct destination){path, lone_format(options, path, given ? last : NULL)});
        return true;
    }
    if (given != count && (given > count || (outputs->unused_format && given > 1)))
        return error_set(error,
                         "got %zu --format for %zu --output; put each --format before its "
                         "--output, and use `--output -` for standard output",
                         given, count);
    /* A lone --format after the files is the last one's, as it is when that stands alone. */
    if (given != count && outputs->unused_format)
        VEC_LAST(outputs->destinations).format = last;
    const struct format *previous = &formats[0];
    for (size_t i = 0; i < count; i++) {
        struct destination *destination = &outputs->destinations.items[i];
        if (given == count)
            destination->format = outputs->formats.items[i];
        if (!destination->format)
            destination->format = format_by_ending(destination->path);
        if (!destination->format)
            destination->format = destination->path ? previous : &formats[0];
        previous = given ? destination->format : previous;
    }
    return true;
}

static bool has_one_format(const struct report_outputs *outputs, const struct destination *one,
                           struct error *error)
{
    for (const struct destination *other = outputs->destinations.items; other < one; other++) {
        if (one->path && other->format != one->format &&
            output_file_is_same(one->path, other->path))
            return error_set(error, "--output %s is given for both %s and %s; name two files",
                             one->path, other->format->name, one->format->name);
    }
    return true;
}

static bool take_formats_and_paths(struct report_outputs *outputs, const struct options *options,
                                   struct error *error)
{
    VEC_EACH (given, options->given) {
        if (given->row->subcommands == FOR_FIX)
            continue; /* its --output is the patch */
        if (option_row_is(given->row, "output"))
            add_path(outputs, given->value);
        else if (option_row_is(given->row, "format") && !add_format(outputs, given->value, error))
            return false;
    }
    return pair_formats(outputs, options, error);
}

bool report_outputs_prepare(struct report_outputs *outputs, const struct options *options,
                            struct error *error)
{
    outputs->color = options->color;
    outputs->options.verbose = options->verbose;
    outputs->options.variables = options->variables;
    if (!take_formats_and_paths(outputs, options, error))
        return false;
    bool lists_variables = false;
    VEC_EACH (destination, outputs->destinations) {
        lists_variables |= destination->format->lists_variables;
        if (outputs->is_audit && !destination->format->write_audit)
            return error_set(error, "an audit has no %s format; use text, json, sarif or github",
                             destination->format->name);
        if (!has_one_format(outputs, destination, error) ||
            (destination->path && !output_file_check(destination->path, error)))
            return false;
    }
    return lists_variables || !outputs->options.variables ||
           error_set(error, "--variables works with the text, json and html formats, not %s",
                     VEC_LAST(outputs->destinations).format->name);
}

void report_outputs_free(struct report_outputs *outputs)
{
    VEC_FREE(outputs->destinations);
    VEC_FREE(outputs->formats);
}

bool report_outputs_need_variables(const struct report_outputs *outputs)
{
    bool needed = outputs->options.variables;
    VEC_EACH (destination, outputs->destinations)
        needed |= destination->format->needs_variables;
    return needed;
}

static bool wants_color(const struct report_outputs *outputs, FILE *out)
{
    if (outputs->color != COLOR_AUTO)
        return outputs->color == COLOR_ALWAYS;
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0) &&
           isatty(fileno(out));
}

struct report_job {
    const struct report_outputs *outputs;
    const struct format *format;
    const struct report *report;
};

static void write_report(FILE *out, void *context)
{
    const struct report_job *job = context;
    struct output_options options = job->outputs->options;
    options.color = wants_color(job->outputs, out);
    if (job->outputs->audit)
        job->format->write_audit(out, job->outputs->audit, &options);
    else
        job->format->write(out, job->report, &options);
}

bool report_outputs_write(const struct report_outputs *outputs, const struct report *report,
                          FILE *out, struct error *error)
{
    bool written = true;
    VEC_EACH (destination, outputs->destinations) {
        struct report_job job = {outputs, destination->format, report};
        written &= destination->path
                       ? output_file_write_file(destination->path, write_report, &job, error)
                       : output_file_write_stream(out, "the report", write_report, &job, error);
    }
    return written;
}

void report_outputs_explain(const struct report_outputs *outputs, const struct report *report)
{
    VEC_EACH (destination, outputs->destinations) {
        if (!destination->path)
            return;
    }
    struct labels labels = {.report = report};
    if (!report->complete || report->unfinished)
        VEC_EACH (spot, report->blind_spots)
            fprintf(stderr, "envrace: blind spot: %s\n", inert_line(&labels.arena, *spot));
    fprintf(stderr, "envrace: %s; the report is in ",
            outputs->audit ? audit_summary(&labels, outputs->audit) : labels_summary(&labels));
    VEC_EACH (destination, outputs->destinations)
        fprintf(stderr, "%s%s", inert_line(&labels.arena, destination->path),
                destination == &VEC_LAST(outputs->destinations) ? "\n" : ", ");
    arena_free(&labels.arena);
}
