/* One page that needs no network. html/page.js draws it from the data built here. */
#include <string.h>

#include "output/digest.h"
#include "output/json.h"
#include "output/markup.h"
#include "output/source_tree.h"

enum {
    CONTEXT_LINES = 2,
    MOST_SOURCE_COLUMNS = 300
};

static const unsigned char style[] = {
#include "page.css.inc"
};
static const unsigned char script[] = {
#include "page.js.inc"
};

/* Thousands of tests share most of their frames, so each is stored once and then numbered. */
struct page {
    struct labels labels;
    struct source_tree *tree;
    json_t *frames;
    struct map frame_numbers;
};

static json_t *text(struct page *page, const char *value)
{
    return value ? json_string(inert_line(&page->labels.arena, value)) : json_null();
}

static json_t *texts(struct page *page, const char *const *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, text(page, values[i]));
    return array;
}

static json_t *excerpt(struct page *page, const struct frame *frame)
{
    if (!frame->is_user || !source_tree_line(page->tree, frame->file, frame->line))
        return json_null();
    unsigned first = frame->line > CONTEXT_LINES ? frame->line - CONTEXT_LINES : 1;
    json_t *lines = json_array();
    for (unsigned number = first; number <= frame->line + CONTEXT_LINES; number++) {
        const char *line = source_tree_line(page->tree, frame->file, number);
        if (line)
            json_array_append_new(lines, text(page, arena_format(&page->labels.arena, "%.*s",
                                                                 MOST_SOURCE_COLUMNS, line)));
    }
    return json_pack("{sI sI so}", "first", (json_int_t)first, "line", (json_int_t)frame->line,
                     "lines", lines);
}

static json_t *frame_number(struct page *page, const struct frame *frame)
{
    struct frame unnamed = *frame;
    unnamed.function = NULL;
    char *key = must_format("%s\n%s\n%u\n%llx", frame->function ? frame->function : "",
                            frame->file ? frame->file : "", frame->line,
                            frame->line ? 0 : (unsigned long long)frame->address);
    void **place = map_place(&page->frame_numbers, key, strlen(key));
    free(key);
    if (!*place) {
        size_t number = json_array_size(page->frames);
        *place = arena_copy(&page->labels.arena, &number, 1, sizeof number);
        json_array_append_new(page->frames,
                              json_pack("{so so sb so}", "name", text(page, frame->function),
                                        "place", text(page, labels_place(&page->labels, &unnamed)),
                                        "user", frame->is_user, "source", excerpt(page, frame)));
    }
    const size_t *number = *place;
    return json_integer((json_int_t)*number);
}

static json_t *from_access(struct page *page, const struct report_access *access)
{
    json_t *stack = json_array();
    for (size_t i = 0; i < access->depth; i++)
        json_array_append_new(stack, frame_number(page, &access->stack[i]));
    json_t *object = json_pack("{so sb so so}", "verb", text(page, labels_verb(access)), "writes",
                               access->writes, "holds",
                               text(page, labels_locks(&page->labels, access)), "stack", stack);
    if (access->locks.count)
        json_object_set_new(object, "locks", texts(page, access->locks.items, access->locks.count));
    if (access->through)
        json_object_set_new(object, "through", text(page, access->through));
    if (access->value)
        json_object_set_new(object, "value", text(page, access->value));
    if (access->count > 1)
        json_object_set_new(object, "count", json_real((double)access->count));
    if (access->crashed)
        json_object_set_new(object, "crashed", json_true());
    return object;
}

static json_t *from_line(struct page *page, const struct digest_line *line)
{
    json_t *object = from_access(page, line->access);
    json_object_set_new(object, "path", text(page, line->path));
    json_object_set_new(object, "remarks", text(page, digest_remarks(&page->labels, line, true)));
    return object;
}

static json_t *from_groups(struct page *page, const struct digest *digest)
{
    json_t *groups = json_array();
    for (size_t g = 0; g < digest->group_count; g++) {
        const struct digest_group *group = &digest->groups[g];
        json_t *lines = json_array();
        for (size_t i = 0; i < group->line_count; i++)
            json_array_append_new(lines, from_line(page, &group->lines[i]));
        json_array_append_new(
            groups, json_pack("{so sb sb so}", "parties",
                              texts(page, group->parties.items, group->parties.count), "writes",
                              group->writes, "shown", group->is_shown, "lines", lines));
    }
    return groups;
}

static json_t *from_failures(struct page *page, const struct digest *digest)
{
    json_t *failures = json_array();
    for (size_t i = 0; i < digest->failure_count; i++) {
        const struct failing_test *failure = &digest->failures[i];
        size_t count;
        const char **lines = inert_lines(&page->labels.arena, failure->failure, &count);
        json_array_append_new(failures,
                              json_pack("{so so so}", "test", text(page, failure->test), "text",
                                        text(page, digest_failure_text(&page->labels, failure, !i)),
                                        "message", texts(page, lines, count)));
    }
    return failures;
}

static json_t *from_digest(struct page *page, struct digest digest)
{
    struct labels *labels = &page->labels;
    const struct finding *worst = digest.races[0];
    const char *const fields[][2] = {
        {"id", worst->id},
        {"kind", labels_kind(worst->kind)},
        {"evidence", labels_evidence(worst->evidence)},
        {"severity", labels_severity(finding_severity(worst))},
        {"variable", worst->variable},
        {"program", labels_path(labels, worst->program)},
        {"title", digest.title},
        {"standing", labels_standing(labels, worst)},
        {"risk", digest.risk},
        {"elsewhere", digest.riskiest->elsewhere},
        {"fix", digest.fix},
        {"doubt", worst->doubt},
        {"replay", worst->replay},
        {"guard", worst->guard},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(object, fields[i][0], text(page, fields[i][1]));

    json_object_set_new(object, "groups", from_groups(page, &digest));
    json_object_set_new(object, "damage", text(page, digest.damage));
    json_object_set_new(object, "failures", from_failures(page, &digest));
    json_object_set_new(object, "variables",
                        texts(page, worst->variables.items, worst->variables.count));
    if (worst->child_read) {
        struct digest_line line = {
            worst->child_read, labels_call_path(labels, worst->child_read), {0}};
        json_object_set_new(object, "childRead", from_line(page, &line));
    }
    return object;
}

static json_t *from_causes(struct page *page)
{
    const struct report *report = page->labels.report;
    json_t *causes = json_array();
    for (size_t c = 0; c < report->cause_count; c++) {
        const struct cause *cause = &report->causes[c];
        json_t *object = from_digest(page, digest_of_cause(&page->labels, cause));
        json_t *races = json_array();
        for (size_t r = 0; r < cause->race_count; r++)
            json_array_append_new(races, json_integer(cause->races[r] - report->findings.items));
        json_object_set_new(object, "races", races);
        struct texts sites = labels_sites(&page->labels, cause);
        json_object_set_new(object, "sites", texts(page, sites.items, sites.count));
        json_array_append_new(causes, object);
    }
    return causes;
}

static json_t *from_findings(struct page *page, const struct finding *findings, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array,
                              from_digest(page, digest_of_race(&page->labels, &findings[i])));
    return array;
}

static json_t *from_lane(struct page *page, const struct timeline_lane *lane)
{
    json_t *events = json_array();
    for (size_t i = 0; i < lane->event_count; i++) {
        json_t *event = from_access(page, &lane->events[i].access);
        json_object_set_new(event, "time", json_real((double)lane->events[i].time));
        if (lane->events[i].racing)
            json_object_set_new(event, "racing", json_true());
        json_array_append_new(events, event);
    }
    json_t *object = json_pack("{so sf sf so}", "party", text(page, lane->party), "start",
                               (double)lane->start, "end", (double)lane->end, "events", events);
    if (lane->changed_from || lane->changed_until)
        json_object_set_new(
            object, "changed",
            json_pack("[ff]", (double)lane->changed_from, (double)lane->changed_until));
    return object;
}

static json_t *from_variables(struct page *page)
{
    json_t *array = json_array();
    VEC_EACH (variable, page->labels.report->variables) {
        /* What nobody writes cannot race, and every test reads a few such variables. */
        bool drawn = variable->state != VARIABLE_READ_ONLY || page->labels.options->verbose;
        json_t *lanes = json_array();
        for (size_t i = 0; drawn && i < variable->lane_count; i++)
            json_array_append_new(lanes, from_lane(page, &variable->lanes[i]));
        json_array_append_new(
            array,
            json_pack("{so so ss so so}", "name", text(page, variable->name), "program",
                      text(page, labels_path(&page->labels, variable->program)), "state",
                      labels_state(variable->state), "guards",
                      texts(page, variable->guards.items, variable->guards.count), "lanes", lanes));
    }
    return array;
}

static json_t *page_data(struct page *page)
{
    const struct report *report = page->labels.report;
    json_t *data = json_pack("{ss sb sO}", "summary", labels_summary(&page->labels), "complete",
                             report->complete && !report->unfinished, "frames", page->frames);
    json_t *commands = json_array();
    VEC_EACH (run, report->runs)
        json_array_append_new(commands, text(page, run->command));
    json_object_set_new(data, "commands", commands);
    json_object_set_new(data, "blindSpots",
                        texts(page, report->blind_spots.items, report->blind_spots.count));
    json_object_set_new(data, "warnings",
                        texts(page, report->warnings.items, report->warnings.count));
    json_object_set_new(data, "notes", texts(page, report->notes.items, report->notes.count));
    json_object_set_new(data, "linesHint", text(page, report->lines_hint));
    json_object_set_new(data, "next", text(page, report->next_command));
    json_object_set_new(data, "nextPurpose", text(page, report->next_purpose));
    json_object_set_new(data, "causes", from_causes(page));
    json_object_set_new(data, "findings",
                        from_findings(page, report->findings.items, report->findings.count));
    json_object_set_new(data, "suspects",
                        from_findings(page, report->suspects.items, report->suspects.count));
    json_object_set_new(data, "guarded",
                        from_findings(page, report->guarded.items, report->guarded.count));
    json_object_set_new(data, "accepted",
                        from_findings(page, report->accepted.items, report->accepted.count));
    json_object_set_new(data, "variables", from_variables(page));
    return data;
}

/* What stays on show where scripts are blocked, as in many CI servers' artifact viewers. */
static void write_plain_report(FILE *out, const struct report *report,
                               const struct output_options *options)
{
    struct output_options plain = {.verbose = options->verbose};
    char *lines = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&lines, &size);
    if (!memory)
        return;
    text_write(memory, report, &plain);
    fclose(memory);
    markup_write(out, lines ? lines : "");
    free(lines);
}

void html_write(FILE *out, const struct report *report, const struct output_options *options)
{
    struct page page = {.labels = {report, options, {0}}, .frames = json_array()};
    page.tree = source_tree_open(&page.labels);

    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>envrace: %s</title>\n<style>\n",
            labels_summary(&page.labels));
    fwrite(style, 1, sizeof style, out);
    fputs("</style>\n</head>\n<body>\n<main id=\"page\"><pre>", out);
    write_plain_report(out, report, options);
    fputs("</pre></main>\n<script id=\"data\" type=\"application/json\">", out);
    json_print(out, page_data(&page), JSON_COMPACT);
    fputs("</script>\n<script>\n", out);
    fwrite(script, 1, sizeof script, out);
    fputs("</script>\n</body>\n</html>\n", out);

    json_decref(page.frames);
    map_free(&page.frame_numbers);
    source_tree_close(page.tree);
    arena_free(&page.labels.arena);
}
