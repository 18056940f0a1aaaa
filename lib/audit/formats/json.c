#include "output/json.h"

#include "audit/formats/formats.h"

enum {
    SCHEMA = 1
};

static json_t *from_list(const struct texts *texts)
{
    return json_from_texts(texts->items, texts->count);
}

/* OBJECT, with the keys of PLACE. */
static json_t *with_place(json_t *object, const struct source_line *place)
{
    json_object_set_new(object, "file", json_from_text(place->file));
    json_object_set_new(object, "line", place->line ? json_integer(place->line) : json_null());
    json_object_set_new(object, "column",
                        place->column ? json_integer(place->column) : json_null());
    json_object_set_new(object, "function", json_from_text(place->function));
    return object;
}

static json_t *from_reader(const struct audit_reader *reader)
{
    if (!reader)
        return json_null();
    return with_place(
        json_pack("{so so so so so so sb}", "call", json_from_text(reader->call), "under",
                  json_from_text(reader->under), "variable", json_from_text(reader->variable),
                  "party", json_from_text(reader->party), "writer", json_from_text(reader->writer),
                  "doubt", json_from_text(reader->doubt), "at_thread_start",
                  reader->is_threads_start),
        &reader->place);
}

static json_t *from_site(const struct audit_site *site)
{
    json_t *threads = json_array();
    for (size_t i = 0; i < site->thread_count; i++) {
        const struct audit_threads *group = &site->threads[i];
        json_t *named = json_pack("{so sI}", "name", json_from_text(group->name), "count",
                                  (json_int_t)group->count);
        json_array_append_new(threads, with_place(named, &group->started));
    }
    json_t *object =
        with_place(json_pack("{ss}", "state", audit_state_names[site->state]), &site->place);
    json_object_update_new(
        object,
        json_pack("{so sI so so so so so so so}", "call", json_from_text(site->call), "writes",
                  (json_int_t)site->writes, "variables", from_list(&site->variables), "callers",
                  from_list(&site->callers), "tests", from_list(&site->tests), "reader",
                  from_reader(site->reader), "threads", threads, "evidence",
                  json_from_text(site->evidence), "fix", json_from_text(site->fix)));
    return object;
}

void audit_write_json(FILE *out, const struct audit *audit, const struct output_options *options)
{
    const struct report *report = audit->report;
    struct labels labels = {.report = report, .options = options};
    json_t *sites = json_array();
    json_t *summary = json_pack("{ss}", "text", audit_summary(&labels, audit));
    VEC_EACH (site, audit->sites)
        json_array_append_new(sites, from_site(site));
    for (size_t i = 0; i < AUDIT_STATES; i++)
        json_object_set_new(summary, audit_state_names[i],
                            json_integer((json_int_t)audit->counts[i]));
    json_print(
        out,
        json_pack("{si sb so so so so so so so}", "schema", SCHEMA, "complete", report->complete,
                  "root", json_from_text(audit->root), "sites", sites, "blind_spots",
                  json_from_texts(report->blind_spots.items, report->blind_spots.count), "warnings",
                  json_from_texts(report->warnings.items, report->warnings.count), "notes",
                  json_from_texts(report->notes.items, report->notes.count), "runs",
                  json_from_runs(report), "summary", summary),
        JSON_INDENT(2));
    arena_free(&labels.arena);
}
