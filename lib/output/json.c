#include "output/json.h"

#include <inttypes.h>

enum {
    SCHEMA = 1,
    WHOLE_STACKS = 4 /* of a race's accesses; std's frames in all of a crowd's are megabytes */
};

/* Every struct labels in this file is the start of one of these. */
struct document {
    struct labels labels;
    struct map frames; /* the object made for each */
};

json_t *json_from_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *valid = json_string(text);
    if (valid)
        return valid;
    struct arena arena = {0};
    json_t *repaired = json_string(inert_utf8(&arena, text));
    arena_free(&arena);
    return repaired;
}

json_t *json_from_texts(const char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_from_text(texts[i]));
    return array;
}

/* jansson hands over a few bytes at a time, and a call of fwrite() for each costs more than they
 * do. */
static void put_bytes(const char *bytes, size_t size, FILE *out)
{
    for (size_t i = 0; i < size; i++)
        putc_unlocked(bytes[i], out);
}

/* jansson hands over a string's plain stretches whole. These bytes occur only inside strings. */
static int write_guarded(const char *bytes, size_t size, void *stream)
{
    size_t written = 0;
    for (size_t i = 0; i < size; i++) {
        bool hashes = bytes[i] == '#' && i + 1 < size && bytes[i + 1] == '#';
        bool markup =
            bytes[i] == '<' && i + 1 < size && (bytes[i + 1] == '/' || bytes[i + 1] == '!');
        if (hashes || markup || bytes[i] == 0x7f) {
            put_bytes(bytes + written, i - written, stream);
            fprintf(stream, "\\u%04X", (unsigned)bytes[i]);
            written = i + 1;
        }
    }
    put_bytes(bytes + written, size - written, stream);
    return 0;
}

void json_print(FILE *out, json_t *value, size_t flags)
{
    json_dump_callback(value, write_guarded, out, flags | JSON_ENSURE_ASCII);
    fputc('\n', out);
    json_decref(value);
}

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_from_text(text));
}

static void set_texts(json_t *object, const char *key, const struct texts *texts)
{
    json_object_set_new(object, key, json_from_texts(texts->items, texts->count));
}

static void set_number(json_t *object, const char *key, uint64_t number)
{
    json_object_set_new(object, key,
                        json_integer(number > INT64_MAX ? INT64_MAX : (json_int_t)number));
}

static void set_flag(json_t *object, const char *key, bool flag)
{
    json_object_set_new(object, key, json_boolean(flag));
}

static void set_place(struct labels *labels, json_t *object, const char *file, unsigned line)
{
    set_text(object, "file", labels_path(labels, file));
    json_object_set_new(object, "line", line ? json_integer(line) : json_null());
}

static json_t *from_new_frame(struct labels *labels, const struct frame *frame)
{
    json_t *object = json_object();
    set_text(object, "function", frame->function);
    set_place(labels, object, frame->file, frame->line);
    json_object_set_new(object, "column",
                        frame->column ? json_integer(frame->column) : json_null());
    set_text(object, "module", labels_path(labels, frame->module));
    json_object_set_new(object, "address", json_sprintf("0x%" PRIx64, frame->address));
    set_flag(object, "inlined", frame->inlined);
    set_flag(object, "user", frame->is_user);
    return object;
}

/* A large report has the same few frames in a great many stacks, which share one object for each.
 * The stacks own it, and all of them last until the report is printed. */
static json_t *from_frame(struct labels *labels, const struct frame *frame)
{
    uint64_t key[] = {(uintptr_t)frame->function,
                      (uintptr_t)frame->file,
                      (uintptr_t)frame->module,
                      frame->address,
                      frame->line,
                      frame->column,
                      frame->inlined,
                      frame->is_user};
    void **known = map_place(&((struct document *)labels)->frames, key, sizeof key);
    return *known ? json_incref(*known) : (*known = from_new_frame(labels, frame));
}

static json_t *from_lock(const struct lock_ref *lock)
{
    static const char *const styles[] = {[STYLE_MUTEX] = "mutex",
                                         [STYLE_RWLOCK] = "rwlock",
                                         [STYLE_ASYNC_MUTEX] = "async_mutex",
                                         [STYLE_ASYNC_RWLOCK] = "async_rwlock",
                                         [STYLE_SERIAL] = "serial_test",
                                         [STYLE_TEMP_ENV] = "temp_env",
                                         [STYLE_FILE] = "file",
                                         [STYLE_ANONYMOUS] = "anonymous"};
    if (!lock)
        return json_null();
    json_t *object = json_object();
    set_text(object, "name", lock->name);
    set_text(object, "style", styles[lock->style]);
    set_text(object, "key", lock->key);
    return object;
}

static json_t *from_access(struct labels *labels, const struct report_access *access,
                           bool whole_stack)
{
    json_t *object = json_object();
    set_text(object, "op", access->op);
    set_flag(object, "writes", access->writes);
    set_text(object, "variable", access->variable);
    if (access->value)
        set_text(object, "value", access->value);
    set_text(object, "test", access->test);
    set_text(object, "thread", access->thread);
    set_text(object, "party", access->party);
    set_text(object, "through", access->through);
    set_texts(object, "locks", &access->locks);
    set_texts(object, "doubtful_locks", &access->doubtful_locks);
    set_number(object, "count", access->count);
    set_flag(object, "crashed", access->crashed);
    set_flag(object, "in_flight", access->in_flight);
    set_flag(object, "possible", access->possible);
    set_flag(object, "outlives_test", access->outlives_test);

    json_t *stack = json_array();
    if (whole_stack) {
        for (size_t i = 0; i < access->depth; i++)
            json_array_append_new(stack, from_frame(labels, &access->stack[i]));
    } else {
        struct shown_frames shown = labels_frames(labels, access);
        for (size_t i = 0; i < shown.count; i++)
            json_array_append_new(stack, from_frame(labels, shown.items[i]));
    }
    json_object_set_new(object, "stack", stack);
    return object;
}

static json_t *from_trials(const struct trials *trials)
{
    json_t *object = json_object();
    set_number(object, "forced_runs", trials->forced_runs);
    set_number(object, "forced_failures", trials->forced_failures);
    set_number(object, "control_runs", trials->control_runs);
    set_number(object, "control_failures", trials->control_failures);
    return object;
}

static json_t *from_damage(struct damaged_files damage)
{
    json_t *files = json_array();
    for (size_t i = 0; i < damage.count; i++) {
        json_t *file = json_object();
        set_text(file, "path", damage.items[i].path);
        set_flag(file, "removed", damage.items[i].is_removed);
        json_array_append_new(files, file);
    }
    return files;
}

/* `failing_tests` has the names alone, as `parties` has; `failures` has the rest. */
static void set_failures(struct labels *labels, json_t *object, const struct finding *finding)
{
    size_t count;
    const struct failing_test *tests = labels_failing_tests(labels, finding, &count);
    json_t *names = json_array(), *failures = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *failure = json_object();
        set_text(failure, "test", tests[i].test);
        set_text(failure, "failure", tests[i].failure);
        set_flag(failure, "hangs", tests[i].hangs);
        set_flag(failure, "needs_leftover", tests[i].needs_leftover);
        json_object_set_new(failure, "damage", from_damage(tests[i].damage));
        json_object_set_new(failure, "trials", from_trials(&tests[i].trials));
        json_array_append_new(failures, failure);
        if (tests[i].test)
            json_array_append_new(names, json_from_text(tests[i].test));
    }
    json_object_set_new(object, "failing_tests", names);
    json_object_set_new(object, "failures", failures);
    json_object_set_new(object, "trials", from_trials(&finding->trials));
    set_flag(object, "latent", finding->latent);
    set_number(object, "orders_tried", finding->orders_tried);
    json_object_set_new(object, "depth",
                        finding->depth ? json_integer(finding->depth) : json_null());
    set_flag(object, "unfinished", finding->unfinished);
}

static json_t *from_finding(struct labels *labels, const struct finding *finding)
{
    json_t *object = json_object();
    set_text(object, "id", finding->id);
    set_text(object, "kind", labels_kind(finding->kind));
    set_text(object, "evidence", labels_evidence(finding->evidence));
    set_text(object, "hazard", labels_hazard(finding->hazard));
    set_text(object, "variable", finding->variable);
    set_texts(object, "variables", &finding->variables);
    set_text(object, "program", labels_path(labels, finding->program));
    set_text(object, "title", finding->title);
    set_text(object, "risk", finding->risk);
    set_text(object, "elsewhere", finding->elsewhere);
    set_text(object, "fix", finding->fix);
    set_text(object, "doubt", finding->doubt);
    set_text(object, "replay", finding->replay);
    set_text(object, "verdict", labels_verdict(finding->verdict));
    set_text(object, "guard", finding->guard);
    set_text(object, "reason", finding->reason);
    set_flag(object, "fails", finding->fails);
    set_text(object, "failing_test", finding->failing_test);
    set_text(object, "failure", finding->failure);
    set_failures(labels, object, finding);
    set_texts(object, "parties", &finding->parties);
    set_texts(object, "users", &finding->users);

    json_t *accesses = json_array();
    for (size_t i = 0; i < finding->access_count; i++)
        json_array_append_new(accesses, from_access(labels, &finding->accesses[i],
                                                    i < WHOLE_STACKS || labels->options->verbose));
    json_object_set_new(object, "accesses", accesses);
    json_object_set_new(object, "child_read",
                        finding->child_read ? from_access(labels, finding->child_read, true)
                                            : json_null());
    return object;
}

static json_t *from_findings(struct labels *labels, const struct finding *findings, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, from_finding(labels, &findings[i]));
    return array;
}

static json_t *from_site(struct labels *labels, const struct fix_site *site)
{
    json_t *object = json_object();
    set_text(object, "party", site->party);
    set_text(object, "test", site->test);
    set_text(object, "need", labels_need(site->need));
    set_flag(object, "writes", site->writes);
    set_texts(object, "changes", &site->changes);
    set_place(labels, object, site->file, site->line);
    return object;
}

static json_t *from_sites(struct labels *labels, const struct fix *fix)
{
    json_t *sites = json_array();
    for (size_t i = 0; i < fix->site_count; i++)
        json_array_append_new(sites, from_site(labels, &fix->sites[i]));
    return sites;
}

static json_t *from_fix(struct labels *labels, const struct cause *cause)
{
    static const char *const kinds[] = {[FIX_USE_LOCK] = "use_lock",
                                        [FIX_ADD_LOCK] = "add_lock",
                                        [FIX_CHANGE_WRITER] = "change_writer",
                                        [FIX_RESTORE] = "restore",
                                        [FIX_OWN_SETUP] = "own_setup",
                                        [FIX_UNCACHE] = "uncache",
                                        [FIX_JOIN] = "join",
                                        [FIX_LOCK_CLIENTS] = "lock_clients",
                                        [FIX_COPY_BUFFER] = "copy_buffer",
                                        [FIX_BEFORE_FORK] = "before_fork"};
    json_t *object = json_object();
    set_text(object, "text", cause->advice);
    set_text(object, "kind", kinds[cause->fix.kind]);
    json_object_set_new(object, "lock", from_lock(cause->fix.lock));
    json_object_set_new(object, "sites", from_sites(labels, &cause->fix));
    json_object_set_new(object, "restore_sites", from_sites(labels, &cause->restoring));
    return object;
}

static json_t *from_causes(struct labels *labels)
{
    static const char *const severities[] = {[SEVERITY_LATENT] = "latent",
                                             [SEVERITY_UNPROVEN] = "unproven",
                                             [SEVERITY_CRASH] = "crash",
                                             [SEVERITY_FAILS] = "fails"};
    json_t *array = json_array();
    for (size_t c = 0; c < labels->report->cause_count; c++) {
        const struct cause *cause = &labels->report->causes[c];
        json_t *object = json_object(), *races = json_array();
        set_text(object, "title", cause->title);
        set_text(object, "severity", severities[cause->severity]);
        for (size_t r = 0; r < cause->race_count; r++)
            json_array_append_new(races, json_from_text(cause->races[r]->id));
        json_object_set_new(object, "races", races);
        set_texts(object, "variables", &cause->resources);
        json_object_set_new(object, "fix", from_fix(labels, cause));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *from_crash(struct labels *labels, const struct crash *crash)
{
    json_t *object = json_object(), *writes = json_array();
    set_text(object, "program", labels_path(labels, crash->program));
    set_number(object, "pid", crash->pid);
    set_number(object, "run", crash->run);
    set_text(object, "time", labels_time(labels, crash->time));
    set_text(object, "reason", crash->reason);
    json_object_set_new(object, "call", from_access(labels, &crash->call, true));
    for (size_t i = 0; i < crash->write_count; i++) {
        json_t *write = from_access(labels, &crash->writes[i].access, true);
        set_flag(write, "culprit", crash->writes[i].is_culprit);
        set_number(write, "age", crash->writes[i].age);
        json_array_append_new(writes, write);
    }
    json_object_set_new(object, "writes", writes);
    return object;
}

static json_t *from_crashes(struct labels *labels)
{
    json_t *array = json_array();
    VEC_EACH (crash, labels->report->crashes)
        json_array_append_new(array, from_crash(labels, crash));
    return array;
}

static json_t *from_lane(struct labels *labels, const struct timeline_lane *lane)
{
    json_t *object = json_object();
    set_text(object, "party", lane->party);
    set_number(object, "start", lane->start);
    set_number(object, "end", lane->end);
    json_t *changed = json_null();
    if (lane->changed_from || lane->changed_until) {
        changed = json_object();
        set_number(changed, "from", lane->changed_from);
        set_number(changed, "until", lane->changed_until);
    }
    json_object_set_new(object, "changed", changed);
    json_t *accesses = json_array();
    for (size_t i = 0; i < lane->event_count; i++) {
        json_t *access = from_access(labels, &lane->events[i].access, labels->options->verbose);
        set_number(access, "time", lane->events[i].time);
        set_flag(access, "racing", lane->events[i].racing);
        set_flag(access, "memory_race", lane->events[i].in_memory_race);
        json_array_append_new(accesses, access);
    }
    json_object_set_new(object, "accesses", accesses);
    return object;
}

static json_t *from_variables(struct labels *labels)
{
    json_t *array = json_array();
    VEC_EACH (variable, labels->report->variables) {
        json_t *object = json_object();
        set_text(object, "name", variable->name);
        set_text(object, "program", labels_path(labels, variable->program));
        set_text(object, "state", labels_state(variable->state));
        set_texts(object, "guards", &variable->guards);
        json_t *parties = json_array();
        for (size_t i = 0; i < variable->lane_count; i++)
            json_array_append_new(parties, from_lane(labels, &variable->lanes[i]));
        json_object_set_new(object, "parties", parties);
        json_array_append_new(array, object);
    }
    return array;
}

json_t *json_from_runs(const struct report *report)
{
    json_t *array = json_array();
    VEC_EACH (run, report->runs) {
        json_t *object = json_object();
        set_text(object, "trace", run->trace);
        set_number(object, "number", run->number);
        set_text(object, "command", run->command);
        set_text(object, "folder", run->folder);
        set_text(object, "libc", run->libc);
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *from_totals(struct labels *labels)
{
    const struct report *report = labels->report;
    json_t *object = json_object();
    set_text(object, "text", labels_summary(labels));
    set_text(object, "next", report->next_command);
    set_number(object, "guarded_variables", report->guarded_variables);
    set_number(object, "tests", report->tests);
    set_number(object, "threads", report->threads);
    set_number(object, "processes", report->processes);
    set_number(object, "lost_events", report->lost_events);
    set_number(object, "cycled_events", report->cycled_events);
    set_number(object, "reruns", report->reruns);
    return object;
}

/* Without its variables. */
static json_t *from_report(struct labels *labels)
{
    const struct report *report = labels->report;
    json_t *root = json_object();
    set_number(root, "schema", SCHEMA);
    set_flag(root, "complete", report->complete);
    set_flag(root, "unfinished", report->unfinished);
    json_object_set_new(root, "blind_spots",
                        json_from_texts(report->blind_spots.items, report->blind_spots.count));
    json_object_set_new(root, "crashes", from_crashes(labels));
    json_object_set_new(root, "causes", from_causes(labels));
    json_object_set_new(root, "findings",
                        from_findings(labels, report->findings.items, report->findings.count));
    json_object_set_new(root, "suspects",
                        from_findings(labels, report->suspects.items, report->suspects.count));
    json_object_set_new(root, "guarded",
                        from_findings(labels, report->guarded.items, report->guarded.count));
    json_object_set_new(root, "accepted",
                        from_findings(labels, report->accepted.items, report->accepted.count));
    json_object_set_new(root, "warnings",
                        json_from_texts(report->warnings.items, report->warnings.count));
    json_t *notes = json_from_texts(report->notes.items, report->notes.count);
    if (report->unnoticed)
        json_array_insert_new(notes, 0, json_from_text(report->unnoticed));
    json_object_set_new(root, "notes", notes);
    json_object_set_new(root, "runs", json_from_runs(report));
    json_object_set_new(root, "summary", from_totals(labels));
    return root;
}

void json_write(FILE *out, const struct report *report, const struct output_options *options)
{
    struct document document = {.labels = {report, options, {0}}};
    json_t *root = from_report(&document.labels);
    if (options->variables)
        json_object_set_new(root, "variables", from_variables(&document.labels));
    json_print(out, root, JSON_INDENT(2));
    map_free(&document.frames);
    arena_free(&document.labels.arena);
}
