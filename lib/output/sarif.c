/* SARIF 2.1.0, with the properties that GitHub's code scanning requires. */
#include "output/sarif.h"

#include <string.h>

enum {
    MOST_FLOWS = 8,
    MOST_RELATED = 50
};

static const char SCHEMA[] = "https://json.schemastore.org/sarif-2.1.0.json";
static const char ROOT_ID[] = "%SRCROOT%";

/* A result's ruleIndex is its enum race_kind. */
static const struct sarif_rule rules[] = {
    [RACE_VALUE] = {"EnvironmentValueRace", "Race on an environment variable's value",
                    "One test or thread changes an environment variable, the working folder or the "
                    "umask while another uses it, with no order between them and no common lock.",
                    "Pass the value in instead of using the environment, or hold one lock in "
                    "every test that uses the variable, readers included."},
    [RACE_MEMORY] = {"EnvironmentMemoryRace", "Environment changed while C code reads it",
                     "A write moves, shifts or frees the environment while another thread reads "
                     "it without a common lock. The reader can crash or miss any variable.",
                     "Set variables before threads start, or hold one lock around every write "
                     "and around the reading call."},
    [RACE_LEAK] = {"EnvironmentLeak", "A test leaves an environment variable changed",
                   "A test ends with a variable changed, and another test reads it without "
                   "setting it first, so the result depends on their order.",
                   "Restore the variable before the test ends. A lock alone does not help."},
    [RACE_INHERIT] = {"EnvironmentInheritRace", "A child process inherits another test's variable",
                      "A child is started while another test or thread may have a variable "
                      "changed, and the child reads that variable.",
                      "Give the child the variable explicitly, or hold the writer's lock while "
                      "starting it."},
    [RACE_CACHED] = {"EnvironmentCachedValue",
                     "A variable is read once, by whichever test comes first",
                     "The process reads a variable once and keeps the value, so what every test "
                     "gets depends on which of them comes first.",
                     "Read the variable each time or pass the value in, or run the test that "
                     "changes it in a process of its own. A lock does not help."},
    [RACE_FORK] = {"EnvironmentForkRace",
                   "A forked child can inherit the environment's lock closed",
                   "A child is forked while another thread may hold libc's or std's environment "
                   "lock, and takes that lock before exec, so it hangs.",
                   "Read variables before the fork, and give the child its values as a list."},
    [RACE_DANGLING] = {"EnvironmentDanglingPointer",
                       "The environment points at memory that is gone",
                       "putenv was given a stack buffer or an unloaded library's string, or a "
                       "saved environ is used after a write has freed it.",
                       "Use setenv, which copies, and read environ at the moment of its use."},
};
_Static_assert(COUNT_OF(rules) == RACE_KINDS, "each kind of race needs its rule");

static const char *as_uri(struct arena *arena, const char *path)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
    char *uri = arena_allocate(arena, strlen(path) + 1, strlen("%XX"));
    for (char *end = uri; *path; path++) {
        if (strchr(plain, *path))
            *end++ = *path;
        else
            end += snprintf(end, sizeof "%XX", "%%%02X", (unsigned char)*path);
    }
    return uri;
}

/* In a message, square brackets would make a link. */
json_t *sarif_message(struct sarif *sarif, const char *lines)
{
    char *escaped = arena_allocate(&sarif->labels.arena, strlen(lines) + 1, 2);
    for (char *end = escaped; *lines; lines++) {
        if (strchr("[]\\", *lines))
            *end++ = '\\';
        *end++ = *lines;
    }
    return json_pack("{ss}", "text", escaped);
}

static json_t *message(struct sarif *sarif, const char *text)
{
    return sarif_message(sarif, inert_line(&sarif->labels.arena, text));
}

static json_t *physical(struct sarif *sarif, const char *path, const struct frame *frame)
{
    json_int_t line = frame ? frame->line : 1;
    json_int_t column = frame && frame->column ? frame->column : 1;
    const char *source = frame ? source_tree_line(sarif->tree, frame->file, frame->line) : NULL;
    json_int_t end = source ? (json_int_t)inert_width(source) + 1 : 0;
    return json_pack("{s{ss ss} s{sI sI sI sI}}", "artifactLocation", "uri",
                     as_uri(&sarif->labels.arena, path), "uriBaseId", ROOT_ID, "region",
                     "startLine", line, "startColumn", column, "endLine", line, "endColumn",
                     end > column ? end : column + 1);
}

json_t *sarif_location(struct sarif *sarif, const struct frame *frame, const char *text)
{
    const char *path = source_tree_path(sarif->tree, frame->file);
    json_t *object = json_pack("{so}", "physicalLocation", physical(sarif, path, frame));
    if (text)
        json_object_set_new(object, "message", message(sarif, text));
    return object;
}

/* GitHub rejects a result without a place, so one that has no source line gets a stand-in. */
json_t *sarif_main_location(struct sarif *sarif, const struct frame *anchor, const char *program)
{
    if (anchor)
        return sarif_location(sarif, anchor, NULL);
    program = program && *program ? program : "unknown";
    const char *path = source_tree_path(sarif->tree, program);
    const char *why =
        arena_format(&sarif->labels.arena,
                     "no source line in the checkout is known; build with debug information%s",
                     sarif->labels.options->source_root ? "" : ", or pass --source-root");
    return json_pack("{so so}", "physicalLocation",
                     physical(sarif, path ? path : path_base(program), NULL), "message",
                     message(sarif, why));
}

static const char *describe(struct labels *labels, const struct report_access *access)
{
    return arena_format(&labels->arena, "%s: %s %s (%s)", access->party, labels_verb(access),
                        access->variable ? access->variable : "", labels_locks(labels, access));
}

/* From the test down to the access. */
static void add_steps(struct sarif *sarif, json_t *steps, const struct report_access *access)
{
    const struct frame *innermost = source_tree_frame(sarif->tree, access);
    json_int_t level = 0;
    for (size_t i = access->depth; i-- > 0;) {
        const struct frame *frame = &access->stack[i];
        if (!frame->is_user || !frame->line || !source_tree_path(sarif->tree, frame->file))
            continue;
        const char *text = frame == innermost ? describe(&sarif->labels, access) : frame->function;
        json_array_append_new(steps,
                              json_pack("{so sI}", "location", sarif_location(sarif, frame, text),
                                        "nestingLevel", level++));
    }
}

static void add_flows(struct sarif *sarif, json_t *result, const struct finding *finding)
{
    json_t *flows = json_array();
    for (size_t first = 0, end; first < finding->access_count; first = end) {
        end = labels_party_end(finding, first);
        if (json_array_size(flows) == MOST_FLOWS)
            break;
        json_t *steps = json_array();
        for (size_t i = first; i < end && i < first + MOST_FLOWS; i++)
            add_steps(sarif, steps, &finding->accesses[i]);
        if (json_array_size(steps))
            json_array_append_new(flows, json_pack("{so sO}", "message",
                                                   message(sarif, finding->accesses[first].party),
                                                   "locations", steps));
        json_decref(steps);
    }
    if (json_array_size(flows))
        json_object_set_new(result, "codeFlows", json_pack("[{sO}]", "threadFlows", flows));
    json_decref(flows);
}

static void add_related(struct sarif *sarif, json_t *related, const struct finding *finding)
{
    for (size_t i = 0; i < finding->access_count && json_array_size(related) < MOST_RELATED; i++) {
        const struct frame *frame = source_tree_frame(sarif->tree, &finding->accesses[i]);
        if (!frame)
            continue;
        json_t *place =
            sarif_location(sarif, frame, describe(&sarif->labels, &finding->accesses[i]));
        json_object_set_new(place, "id", json_integer((json_int_t)json_array_size(related) + 1));
        json_array_append_new(related, place);
    }
}

/* GitHub's own fingerprint, primaryLocationLineHash, is left to its upload action, which warns of
 * any that it did not compute. */
static json_t *result_for(struct sarif *sarif, const struct alert *alert)
{
    const struct finding *worst = alert->races[0];
    json_t *related = json_array(), *ids = json_array();
    for (size_t i = 0; i < alert->race_count; i++) {
        add_related(sarif, related, alert->races[i]);
        json_array_append_new(ids, json_string(alert->races[i]->id));
    }
    const char *text = arena_format(&sarif->labels.arena, "%s%s.\n\n%s",
                                    worst->is_suspect ? "Suspect: "
                                    : worst->latent   ? "Latent: "
                                                      : "",
                                    alert->title, alert->body);
    json_t *properties = json_pack("{ss so so}", "evidence", labels_evidence(worst->evidence),
                                   "variable", json_from_text(worst->variable), "races", ids);
    json_t *result = json_pack("{ss si ss so s[o] so s{ss} so}", "ruleId", labels_kind(worst->kind),
                               "ruleIndex", (int)worst->kind, "level", sarif_level(alert->level),
                               "message", sarif_message(sarif, text), "locations",
                               sarif_main_location(sarif, alert->anchor, alert->shown->program),
                               "relatedLocations", related, "partialFingerprints", "envraceId/v1",
                               worst->id, "properties", properties);
    add_flows(sarif, result, alert->shown);
    return result;
}

json_t *sarif_rule(const char *id, const struct sarif_rule *rule, enum alert_level level)
{
    return json_pack("{ss ss s{ss} s{ss} s{ss} s{ss} s{s[ss]}}", "id", id, "name", rule->name,
                     "shortDescription", "text", rule->brief, "fullDescription", "text", rule->full,
                     "help", "text", rule->help, "defaultConfiguration", "level",
                     sarif_level(level), "properties", "tags", "reliability", "concurrency");
}

static void notify(struct sarif *sarif, json_t *list, const char *level, const char *text)
{
    json_array_append_new(list,
                          json_pack("{ss so}", "level", level, "message", message(sarif, text)));
}

/* GitHub refuses the whole file if executionSuccessful is false, races and all. */
static json_t *invocation(struct sarif *sarif)
{
    const struct report *report = sarif->labels.report;
    json_t *list = json_array();
    VEC_EACH (spot, report->blind_spots)
        notify(sarif, list, report->complete && !report->unfinished ? "warning" : "error", *spot);
    VEC_EACH (warning, report->warnings)
        notify(sarif, list, "warning", *warning);
    VEC_EACH (note, report->notes)
        notify(sarif, list, "note", *note);
    return json_pack("{sb so s{sb}}", "executionSuccessful", true, "toolExecutionNotifications",
                     list, "properties", "complete", report->complete);
}

void sarif_print(FILE *out, struct sarif *sarif, const char *tool, json_t *described,
                 json_t *results)
{
    json_t *driver =
        json_pack("{ss ss so}", "name", tool, "version", ENVRACE_VERSION, "rules", described);
    json_t *run =
        json_pack("{s{so} s[o] ss so}", "tool", "driver", driver, "invocations", invocation(sarif),
                  "columnKind", "unicodeCodePoints", "results", results);
    json_print(out, json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run),
               JSON_INDENT(2));
}

void sarif_write(FILE *out, const struct report *report, const struct output_options *options)
{
    struct sarif sarif = {.labels = {report, options, {0}}};
    sarif.tree = source_tree_open(&sarif.labels);

    /* Accepted races are left out: GitHub would raise alerts for suppressed results too. */
    json_t *results = json_array();
    size_t count;
    const struct alert *alerts = alerts_list(&sarif.labels, sarif.tree, &count);
    for (size_t i = 0; i < count && i < SARIF_MOST_RESULTS; i++)
        json_array_append_new(results, result_for(&sarif, &alerts[i]));

    json_t *described = json_array();
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        json_array_append_new(described,
                              sarif_rule(labels_kind((enum race_kind)i), &rules[i], ALERT_ERROR));
    sarif_print(out, &sarif, "envrace", described, results);
    source_tree_close(sarif.tree);
    arena_free(&sarif.labels.arena);
}
