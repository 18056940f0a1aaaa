/* SARIF and annotations, which mark each row that is not cleared at its line. */
#include <inttypes.h>

#include "audit/formats/formats.h"
#include "output/github.h"
#include "output/sarif.h"
#include "trace/hash.h"

static const struct state_rule {
    enum audit_state state;
    enum alert_level level;
    struct sarif_rule rule;
} rules[] = {
    {AUDIT_UNSOUND,
     ALERT_ERROR,
     {"UnsoundEnvironmentWrite", "The environment is written while other code can read it",
      "Another thread can search the environment during this write, with no lock in common. The "
      "reader can crash or miss any variable.",
      "Write before the first thread starts, give the value to the child process, or pass it in."}},
    {AUDIT_THREADED,
     ALERT_WARNING,
     {"ThreadedEnvironmentWrite", "The environment is written while there are other threads",
      "Other threads were alive, or could be. None is known to read the environment meanwhile, but "
      "a DNS lookup or a local time in any of them would.",
      "Write before the first thread starts, give the value to the child process, or pass it in."}},
    {AUDIT_NOT_RUN,
     ALERT_NOTE,
     {"UnauditedEnvironmentWrite", "A write of the environment was not run",
      "The call is in the source, and the audited command never reached it.",
      "Audit a command that reaches it."}},
};

/* NULL for a row that needs no alert. */
static const struct state_rule *rule_of(const struct audit_site *site)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (rules[i].state == site->state)
            return &rules[i];
    }
    return NULL;
}

/* NULL without a line in the checkout. */
static const struct frame *anchor_at(struct sarif *log, const struct source_line *place)
{
    struct frame frame = {.file = place->path, .line = place->line, .column = place->column};
    return path_below(place->path ? place->path : "", source_tree_root(log->tree))
               ? arena_copy(&log->labels.arena, &frame, 1, sizeof frame)
               : NULL;
}

static struct alert alert_of(struct sarif *log, const struct audit_site *site)
{
    struct labels *labels = &log->labels;
    const char *title = arena_format(&labels->arena, "%s: %s at %s", audit_state_names[site->state],
                                     audit_site_title(labels, site),
                                     source_line_text(&labels->arena, &site->place));
    return (struct alert){.anchor = anchor_at(log, &site->place),
                          .level = rule_of(site)->level,
                          .title = inert_line(&labels->arena, title),
                          .body = audit_site_body(labels, site)};
}

static void open_log(struct sarif *log, const struct audit *audit,
                     const struct output_options *options)
{
    *log = (struct sarif){.labels.report = audit->report};
    struct output_options *own = arena_copy(&log->labels.arena, options, 1, sizeof *options);
    own->source_root = audit->checkout;
    log->labels.options = own;
    log->tree = source_tree_open(&log->labels);
}

static void close_log(struct sarif *log)
{
    source_tree_close(log->tree);
    arena_free(&log->labels.arena);
}

static void add_related(struct sarif *log, json_t *related, const struct source_line *place,
                        const char *text)
{
    const struct frame *anchor = anchor_at(log, place);
    if (!anchor)
        return;
    json_t *location = sarif_location(log, anchor, text);
    json_object_set_new(location, "id", json_integer((json_int_t)json_array_size(related) + 1));
    json_array_append_new(related, location);
}

/* The same for a call wherever lines are added above it. SEEN tells equal lines apart. */
static json_t *fingerprint_of(struct sarif *log, const struct audit_site *site, struct map *seen)
{
    const struct source_line *place = &site->place;
    const char *text = source_tree_line(log->tree, place->path, place->line);
    uint64_t hash = hash_mix(hash_text(place->file ? place->file : site->call),
                             hash_text(text ? text + strspn(text, " \t") : ""));
    void **count = map_place(seen, &hash, sizeof hash);
    *count = (void *)((uintptr_t)*count + 1);
    return json_sprintf("%016" PRIx64 ":%" PRIuPTR, hash, (uintptr_t)*count);
}

static json_t *result_of(struct sarif *log, const struct audit_site *site, struct map *seen)
{
    struct alert alert = alert_of(log, site);
    json_t *related = json_array();
    if (site->reader)
        add_related(log, related, &site->reader->place, "the reader");
    for (size_t i = 0; i < site->thread_count; i++)
        add_related(log, related, &site->threads[i].started, "a thread is started");
    return json_pack(
        "{ss si ss so s[o] so s{so}}", "ruleId", audit_state_names[site->state], "ruleIndex",
        (int)(rule_of(site) - rules), "level", sarif_level(alert.level), "message",
        sarif_message(log, arena_format(&log->labels.arena, "%s.\n\n%s", alert.title, alert.body)),
        "locations", sarif_main_location(log, alert.anchor, site->program), "relatedLocations",
        related, "partialFingerprints", "envraceCall/v1", fingerprint_of(log, site, seen));
}

void audit_write_sarif(FILE *out, const struct audit *audit, const struct output_options *options)
{
    struct sarif log;
    struct map seen = {0};
    open_log(&log, audit, options);
    json_t *described = json_array(), *results = json_array();
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        json_array_append_new(described, sarif_rule(audit_state_names[rules[i].state],
                                                    &rules[i].rule, rules[i].level));
    VEC_EACH (site, audit->sites) {
        if (rule_of(site) && json_array_size(results) < SARIF_MOST_RESULTS)
            json_array_append_new(results, result_of(&log, site, &seen));
    }
    /* Under the same name, an upload would close the alerts of the races. */
    sarif_print(out, &log, "envrace audit", described, results);
    map_free(&seen);
    close_log(&log);
}

void audit_write_github(FILE *out, const struct audit *audit, const struct output_options *options)
{
    struct sarif log;
    open_log(&log, audit, options);
    VEC_EACH (site, audit->sites) {
        if (!rule_of(site))
            continue;
        struct alert alert = alert_of(&log, site);
        github_annotate(out, &log.labels, log.tree, &alert, "envrace audit");
    }
    github_write_remarks(out, &log.labels);
    fprintf(out, "envrace: %s\n", audit_summary(&log.labels, audit));
    close_log(&log);
}
