#include "rerun/store.h"

#include "analysis/hosts/test_threads.h"
#include "analysis/model/load.h"
#include "base/json_bytes.h"
#include "rerun/schedule_json.h"

/* Version 1 has one failure, with no trials, and its schedules name recorded threads. */
enum {
    VERDICTS_VERSION = 2
};

/* ---- Writing ---- */

static json_t *touch_to_json(const struct touch *touch)
{
    const struct access *access = touch->access;
    json_t *frames = json_array();
    for (size_t i = 0; !access_is_recorded(access) && i < access->depth; i++)
        json_array_append_new(frames, json_integer((json_int_t)access->frames[i]));
    return json_pack("[Iooib]", (json_int_t)access->seq,
                     json_of_bytes(touch->test ? touch->test->name : NULL), frames, (int)access->op,
                     access->value == VALUE_UNSET);
}

static json_t *failure_to_json(const struct failure *failure)
{
    const struct trials *trials = &failure->trials;
    json_t *damage = json_array();
    for (size_t i = 0; i < failure->damage.count; i++)
        json_array_append_new(damage,
                              json_pack("[ob]", json_of_bytes(failure->damage.items[i].path),
                                        failure->damage.items[i].is_removed));
    return json_pack("{so so sb sb s[iiii] so}", "test", json_of_bytes(failure->test), "message",
                     json_of_bytes(failure->message), "hangs", failure->hangs, "needs_leftover",
                     failure->needs_leftover, "trials", trials->forced_runs,
                     trials->forced_failures, trials->control_runs, trials->control_failures,
                     "damage", damage);
}

static json_t *tests_to_json(const party_list *tests)
{
    json_t *names = json_array();
    VEC_EACH (test, *tests)
        json_array_append_new(names, json_of_bytes((*test)->name));
    return names;
}

static json_t *verdict_to_json(const struct verdict *verdict)
{
    json_t *failures = json_array(), *witnesses = json_array();
    VEC_EACH (failure, verdict->failures)
        json_array_append_new(failures, failure_to_json(failure));
    VEC_EACH (witness, verdict->witnesses)
        json_array_append_new(witnesses,
                              json_pack("[oob]", touch_to_json(witness->write),
                                        touch_to_json(witness->other), witness->by_thread));
    return json_pack(
        "{sI ss si so si si so so sb sb sI so so so so so si si sb}", "image",
        (json_int_t)verdict->among->image->id, "id", verdict->id, "kind", (int)verdict->race_kind,
        "resource", json_of_bytes(verdict->resource), "verdict", (int)verdict->kind, "doubt",
        (int)verdict->doubt, "guard", json_of_bytes(verdict->guard), "reason",
        json_of_bytes(verdict->reason), "latent", verdict->latent, "unfinished",
        verdict->unfinished, "orders", (json_int_t)verdict->orders_tried, "failures", failures,
        "witnesses", witnesses, "cleared", tests_to_json(&verdict->cleared), "strays",
        tests_to_json(&verdict->strays), "schedule", schedule_to_json(verdict->schedule), "world",
        (int)verdict->world, "depth", (int)verdict->depth, "unexplained", verdict->unexplained);
}

/* The texts that TEXT_OF has for some images, each after its image's id. */
static json_t *image_texts_to_json(const struct recording *recording,
                                   const char *(*text_of)(const struct recording *,
                                                          const struct image *))
{
    json_t *texts = json_array();
    VEC_EACH (races, recording->images) {
        const char *text = text_of(recording, (*races)->image);
        if (text)
            json_array_append_new(
                texts, json_pack("[Io]", (json_int_t)(*races)->image->id, json_of_bytes(text)));
    }
    return texts;
}

bool store_verdicts(const struct recording *recording, struct error *error)
{
    json_t *owners = json_array(), *verdicts = json_array();
    VEC_EACH (fact, recording->facts)
        json_array_append_new(owners,
                              json_pack("[IIIb]", (json_int_t)fact->image, (json_int_t)fact->seq,
                                        (json_int_t)fact->key, fact->held));
    VEC_EACH (verdict, recording->verdicts) {
        if ((*verdict)->kind != VERDICT_NONE)
            json_array_append_new(verdicts, verdict_to_json(*verdict));
    }
    json_t *root = json_pack("{si sI sb so so}", "version", VERDICTS_VERSION, "reruns",
                             (json_int_t)recording->reruns, "sequential",
                             recording->options.sequential, "holders", owners, "cases", verdicts);
    json_object_set_new(root, "settled", json_boolean(recording->is_settled));
    json_object_set_new(root, "obstacles", image_texts_to_json(recording, recording_obstacle));
    json_object_set_new(root, "promises", image_texts_to_json(recording, recording_promise));
    json_t *set_ups = json_array();
    VEC_EACH (fact, recording->set_ups)
        json_array_append_new(set_ups,
                              json_pack("[II]", (json_int_t)fact->image, (json_int_t)fact->seq));
    json_object_set_new(root, "set_ups", set_ups);
    json_t *screened = json_array();
    VEC_EACH (test, recording->screened)
        json_array_append_new(screened, json_of_bytes(*test));
    json_object_set_new(root, "screened", screened);
    json_t *usual = json_array();
    VEC_EACH (hash, recording->usual_files)
        json_array_append_new(usual, json_integer((json_int_t)*hash));
    json_object_set_new(root, "usual_files", usual);
    char *text = json_dumps(root, JSON_COMPACT);
    json_decref(root);
    bool stored = text ? trace_store_appendix(recording->path, recording->model->summary.number,
                                              APPENDIX_VERDICTS, text, strlen(text), error)
                       : error_set(error, "out of memory");
    free(text);
    return stored;
}

/* ---- Reading, which trusts nothing ---- */

static json_int_t number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static const char *text_in(const struct verdict *verdict, const json_t *object, const char *key)
{
    return bytes_of_json(&verdict->among->image->model->arena, json_object_get(object, key));
}

static void import_facts(struct recording *recording, json_t *owners, json_t *set_ups)
{
    struct map images = {0};
    for (size_t i = 0; i < json_array_size(owners); i++) {
        json_int_t image, seq, key;
        int held;
        if (json_unpack(json_array_get(owners, i), "[IIIb]", &image, &seq, &key, &held))
            continue;
        VEC_PUSH(recording->facts,
                 (struct owner_fact){(uint32_t)image, (uint32_t)seq, (uint32_t)key, held});
        set_add_key(&images, &VEC_LAST(recording->facts).image, sizeof(uint32_t));
    }
    for (size_t i = 0; i < json_array_size(set_ups); i++) {
        json_int_t image, seq;
        if (json_unpack(json_array_get(set_ups, i), "[II]", &image, &seq))
            continue;
        VEC_PUSH(recording->set_ups, (struct set_up_fact){(uint32_t)image, (uint32_t)seq});
        set_add_key(&images, &VEC_LAST(recording->set_ups).image, sizeof(uint32_t));
    }
    VEC_EACH (races, recording->images) {
        if (map_get(&images, &(*races)->image->id, sizeof(uint32_t)))
            recording_apply_facts(recording, (*races)->image);
    }
    map_free(&images);
}

static void import_obstacles(struct recording *recording, const json_t *obstacles)
{
    for (size_t i = 0; i < json_array_size(obstacles); i++) {
        const json_t *entry = json_array_get(obstacles, i);
        const struct image *image =
            model_image(recording->model, (uint32_t)json_integer_value(json_array_get(entry, 0)));
        if (image)
            recording_set_obstacle(
                recording, image,
                bytes_of_json(&recording->model->arena, json_array_get(entry, 1)));
    }
}

static const struct touch *recorded_touch(const struct verdict *verdict, uint32_t seq,
                                          const struct party *test)
{
    const struct image *image = verdict->among->image;
    const struct access *access = image_access(image, seq);
    const struct history *history = histories_find(&verdict->among->histories, verdict->resource);
    if (!access)
        return NULL;
    const struct touch *found =
        history && verdict->race_kind != RACE_MEMORY ? history_touch(history, access, test) : NULL;
    struct touch bare = touch_of_access(access);
    return found ? found : arena_copy(&image->model->arena, &bare, 1, sizeof bare);
}

static const struct touch *touch_from_json(const struct verdict *verdict, json_t *json)
{
    const struct image *image = verdict->among->image;
    const char *name = bytes_of_json(&image->model->arena, json_array_get(json, 1));
    const struct party *test = name ? image_test(image, name) : NULL;
    const struct touch *touch =
        recorded_touch(verdict, (uint32_t)json_integer_value(json_array_get(json, 0)), test);
    json_t *stored = json_array_get(json, 2);
    uint64_t frames[RECORD_MAX_FRAMES];
    size_t depth = 0;
    for (; depth < json_array_size(stored) && depth < RECORD_MAX_FRAMES; depth++)
        frames[depth] = (uint64_t)json_integer_value(json_array_get(stored, depth));
    json_int_t op = json_integer_value(json_array_get(json, 3));
    if (!touch || !test || !depth || op < OP_GETENV || op >= OP_END)
        return touch;
    uint64_t value = json_is_true(json_array_get(json, 4)) ? VALUE_UNSET : VALUE_UNKNOWN;
    struct touch *seen =
        touch_unrecorded(touch, &(struct sighting){test, verdict->resource, (enum access_op)op,
                                                   value, frames, depth});
    seen->doubt = verdict->race_kind == RACE_CACHED && seen->access->kind == ACCESS_KIND_READ
                      ? DOUBT_CACHED
                      : DOUBT_NONE;
    return seen;
}

static struct damaged_files damage_from_json(struct arena *arena, const json_t *list)
{
    struct damaged_file *files = arena_allocate(arena, json_array_size(list), sizeof *files);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        files[count] = (struct damaged_file){bytes_of_json(arena, json_array_get(item, 0)),
                                             json_is_true(json_array_get(item, 1))};
        count += files[count].path != NULL;
    }
    return (struct damaged_files){files, count};
}

static void import_failure(struct verdict *verdict, json_t *json)
{
    struct failure failure = {.test = text_in(verdict, json, "test"),
                              .message = text_in(verdict, json, "message"),
                              .hangs = json_is_true(json_object_get(json, "hangs")),
                              .needs_leftover =
                                  json_is_true(json_object_get(json, "needs_leftover")),
                              .damage = damage_from_json(&verdict->among->image->model->arena,
                                                         json_object_get(json, "damage"))};
    struct trials *trials = &failure.trials;
    json_unpack(json_object_get(json, "trials"), "[iiii]", &trials->forced_runs,
                &trials->forced_failures, &trials->control_runs, &trials->control_failures);
    VEC_PUSH(verdict->failures, failure);
}

static void import_tests(party_list *tests, const struct image *image, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = bytes_of_json(&image->model->arena, json_array_get(names, i));
        if (name && image_test(image, name))
            VEC_PUSH(*tests, image_test(image, name));
    }
}

static void import_details(struct verdict *verdict, json_t *json)
{
    const struct image *image = verdict->among->image;
    json_int_t doubt = number_in(json, "doubt");
    verdict->doubt = doubt > DOUBT_NONE && doubt <= DOUBT_SPIN ? (enum doubt)doubt : DOUBT_NONE;
    verdict->latent = json_is_true(json_object_get(json, "latent"));
    verdict->unfinished = json_is_true(json_object_get(json, "unfinished"));
    verdict->unexplained = json_is_true(json_object_get(json, "unexplained"));
    verdict->depth = (uint8_t)number_in(json, "depth");
    verdict->orders_tried = (uint32_t)number_in(json, "orders");
    verdict->schedule = schedule_from_json(&image->model->arena, json_object_get(json, "schedule"));
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(json, "failures"), i, item) import_failure(verdict, item);
    json_array_foreach(json_object_get(json, "witnesses"), i, item)
    {
        struct witness witness = {touch_from_json(verdict, json_array_get(item, 0)),
                                  touch_from_json(verdict, json_array_get(item, 1)),
                                  json_is_true(json_array_get(item, 2))};
        if (witness.write && witness.other && witness.write->access->kind == ACCESS_KIND_WRITE)
            VEC_PUSH(verdict->witnesses, witness);
    }
    import_tests(&verdict->cleared, image, json_object_get(json, "cleared"));
    import_tests(&verdict->strays, image, json_object_get(json, "strays"));
}

static void import_version_1(struct verdict *verdict, const struct race *race, json_t *json)
{
    if (json_is_true(json_object_get(json, "fails")))
        VEC_PUSH(verdict->failures, (struct failure){.test = text_in(verdict, json, "failing_test"),
                                                     .message = text_in(verdict, json, "failure")});
    bool is_suspect = verdict->kind == VERDICT_UNDECIDED && race->state != PAIR_RACING;
    verdict->doubt = json_is_true(json_object_get(json, "demoted")) ? DOUBT_SPIN
                     : is_suspect ? race->pairs.items[0].status.doubt
                                  : DOUBT_NONE;
    struct witness witness = {0};
    verdict->schedule = schedule_from_version_1(race, json_object_get(json, "schedule"), &witness);
    if (witness.write)
        VEC_PUSH(verdict->witnesses, witness);
}

static const struct race *race_with_id(const struct races *among, const char *id)
{
    VEC_EACH (race, among->all) {
        if (strcmp((*race)->id, id) == 0)
            return *race;
    }
    return NULL;
}

static void import_verdict(struct recording *recording, json_t *json, json_int_t version)
{
    const struct races *among = recording_races_of(
        recording, model_image(recording->model, (uint32_t)number_in(json, "image")));
    const char *id = json_string_value(json_object_get(json, "id"));
    json_int_t kind = number_in(json, "verdict");
    if (!among || !id || kind <= VERDICT_NONE || kind > VERDICT_UNNOTICED)
        return;
    const struct race *race = version == 1 ? race_with_id(among, id) : NULL;
    json_int_t race_kind = race ? race->kind : number_in(json, "kind");
    const char *resource =
        race ? race->name
             : bytes_of_json(&recording->model->arena, json_object_get(json, "resource"));
    if (!resource || race_kind < 0 || race_kind >= RACE_KINDS)
        return;
    struct verdict *verdict =
        recording_need_verdict(recording, among, (enum race_kind)race_kind, resource, id);
    verdict->kind = (enum verdict_kind)kind;
    json_int_t world = number_in(json, "world");
    verdict->world = json_object_get(json, "world") && world >= WORLD_CLOSED && world <= WORLD_OPEN
                         ? (enum world)world
                         : WORLD_NETWORKED;
    verdict->guard = text_in(verdict, json, "guard");
    verdict->reason = text_in(verdict, json, "reason");
    if (kind == VERDICT_UNDECIDED && !verdict->reason)
        verdict->reason = "no reason was stored";
    if (race)
        import_version_1(verdict, race, json);
    else
        import_details(verdict, json);
}

static void import_screened(struct recording *recording, json_t *tests)
{
    size_t i;
    json_t *item;
    json_array_foreach(tests, i, item)
    {
        const char *test = bytes_of_json(&recording->model->arena, item);
        if (test)
            VEC_PUSH(recording->screened, test);
    }
}

static void warn(struct recording *recording, const char *what, const char *cause)
{
    VEC_PUSH(recording->warnings,
             arena_format(&recording->model->arena, "%s: the stored %s are not used: %s",
                          recording->path, what, cause));
}

/* NULL if there are none. ERROR is set if there are some that cannot be used. */
static json_t *load_verdicts(struct trace *trace, uint32_t run, struct error *error)
{
    bool damaged = false;
    size_t size;
    json_error_t problem;
    const char *text = trace_appendix(trace, run, APPENDIX_VERDICTS, &size, &damaged);
    json_t *root = text ? json_loadb(text, size, 0, &problem) : NULL;
    json_int_t version = number_in(root, "version");
    if (root && version >= 1 && version <= VERDICTS_VERSION)
        return root;
    if (text || damaged)
        error_set(error, "%s",
                  root   ? "a newer envrace wrote them"
                  : text ? problem.text
                         : "they are damaged");
    json_decref(root);
    return NULL;
}

static void load_symbols(struct trace *trace, const struct model *model, struct error *error)
{
    bool damaged = false;
    size_t size;
    const char *text =
        trace_appendix(trace, model->summary.number, APPENDIX_SYMBOLS, &size, &damaged);
    if (text)
        symbols_import(model->symbols, text, size, error);
    else if (damaged)
        error_set(error, "they are damaged");
}

static void add_promise(struct map *promises, struct model *model, uint32_t image, const char *file)
{
    if (file)
        *map_place(promises, &image, sizeof image) = arena_text(&model->arena, file);
}

/* Those under which the verdicts in ROOT were reached. With no verdicts, those of today. */
static struct map promises_of(struct model *model, json_t *root)
{
    struct map promises = {0};
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(root, "promises"), i, item)
        add_promise(&promises, model, (uint32_t)json_integer_value(json_array_get(item, 0)),
                    bytes_of_json(&model->arena, json_array_get(item, 1)));
    VEC_EACH (image, model->images)
        add_promise(&promises, model, (*image)->id, root ? NULL : test_threads_promise(*image));
    return promises;
}

static bool is_sequential_anyway(const struct recording *recording)
{
    VEC_EACH (races, recording->images) {
        const struct image *image = (*races)->image;
        if (image->tests.count && !recording_promise(recording, image))
            return false;
    }
    return recording->options.promises.count;
}

struct recording *store_open(const char *path, const struct recording_options *options,
                             struct symbols *symbols, struct error *error)
{
    struct trace *trace = trace_open(path, error);
    struct model *model = trace ? model_load(trace, options->run, symbols, error) : NULL;
    if (!model) {
        if (trace)
            trace_close(trace);
        return NULL;
    }
    struct error of_symbols = {0}, of_verdicts = {0};
    if (model->images.count)
        symbols_add_workspace(symbols, image_folder(model->images.items[0]->record));
    load_symbols(trace, model, &of_symbols);
    json_t *root = load_verdicts(trace, model->summary.number, &of_verdicts);

    /* Verdicts hold only for the question that was asked. */
    struct recording_options own = *options;
    bool was_sequential = json_is_true(json_object_get(root, "sequential"));
    own.sequential |= was_sequential;
    own.promises = promises_of(model, root);
    struct recording *recording = recording_new(model, &own);
    recording->trace = trace;
    recording->path = arena_text(&model->arena, path);
    import_obstacles(recording, json_object_get(root, "obstacles"));
    if (root && own.sequential != was_sequential && !is_sequential_anyway(recording)) {
        error_set(&of_verdicts, "they were reached without --sequential");
    } else if (root) {
        recording->reruns = (uint32_t)number_in(root, "reruns");
        recording->is_settled = recording->reruns || json_is_true(json_object_get(root, "settled"));
        import_facts(recording, json_object_get(root, "holders"), json_object_get(root, "set_ups"));
        import_screened(recording, json_object_get(root, "screened"));
        size_t i;
        json_t *item;
        json_array_foreach(json_object_get(root, "usual_files"), i, item)
            VEC_PUSH(recording->usual_files, (uint64_t)json_integer_value(item));
        json_array_foreach(json_object_get(root, "cases"), i, item)
            import_verdict(recording, item, number_in(root, "version"));
        recording_list_races(recording);
    }
    json_decref(root);
    if (*of_symbols.message)
        warn(recording, "symbols", of_symbols.message);
    if (*of_verdicts.message)
        warn(recording, "verdicts", of_verdicts.message);
    return recording;
}
