/* Storing what reruns found, as JSON in the trace's appendix. */
#include <jansson.h>

#include "rerun/recording.h"

enum {
    RULINGS_VERSION = 1
};

/* A name may hold any byte, so each byte is stored as the character with its number. */
static json_t *text_to_json(const char *text)
{
    if (!text)
        return json_null();
    char *wide = must_allocate(strlen(text) + 1, 2), *end = wide;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte >= 0x80)
            *end++ = (char)(0xc0 | *byte >> 6);
        *end++ = (char)(*byte >= 0x80 ? 0x80 | (*byte & 0x3f) : *byte);
    }
    json_t *json = json_string(wide);
    free(wide);
    return json;
}

static const char *text_from_json(struct arena *arena, const json_t *object, const char *key)
{
    char *text = arena_text(arena, json_string_value(json_object_get(object, key))), *end = text;
    for (const unsigned char *byte = (const unsigned char *)text; text && *byte; byte++) {
        unsigned lead = *byte;
        *end++ = (char)(lead >= 0xc0 && byte[1] ? lead << 6 | (*++byte & 0x3fU) : lead);
    }
    if (text)
        *end = '\0';
    return text;
}

static json_t *schedule_to_json(const struct schedule *schedule)
{
    if (!schedule)
        return json_null();
    json_t *threads = json_pack("[I]", (json_int_t)schedule->lead->head->id), *steps = json_array();
    for (size_t i = 0; i < schedule->other_count; i++)
        json_array_append_new(threads, json_integer(schedule->others[i]->head->id));
    for (const struct plan_step *step = schedule->steps;
         step < schedule->steps + schedule->step_count; step++)
        json_array_append_new(steps, json_pack("[iiI]", (int)step->role, (int)step->point,
                                               (json_int_t)step->ordinal));
    return json_pack("{si sb so so}", "casting", (int)schedule->casting, "late",
                     (schedule->flags & PLAN_LATE_GATE) != 0, "threads", threads, "steps", steps);
}

static bool steps_from_json(struct schedule *schedule, json_t *steps)
{
    schedule->step_count = json_array_size(steps);
    for (size_t i = 0; i < schedule->step_count; i++) {
        int role, point;
        json_int_t ordinal;
        if (i == PLAN_MAX_STEPS ||
            json_unpack(json_array_get(steps, i), "[iiI]", &role, &point, &ordinal) ||
            (role != ROLE_LEAD && role != ROLE_OTHER) || point < 0 || point >= POINT_KINDS)
            return false;
        schedule->steps[i] = (struct plan_step){(uint32_t)role, (uint32_t)point, (uint32_t)ordinal};
    }
    return true;
}

static struct schedule *schedule_from_json(struct image *image, json_t *json)
{
    int casting;
    json_t *threads, *steps;
    if (json_unpack(json, "{si so so}", "casting", &casting, "threads", &threads, "steps",
                    &steps) ||
        casting < 0 || casting > CAST_BY_ARRIVAL || json_array_size(threads) < 2 ||
        json_array_size(threads) > PLAN_MAX_PARTIES)
        return NULL;
    struct schedule *schedule = arena_allocate(&image->model->arena, 1, sizeof *schedule);
    schedule->casting = (enum casting)casting;
    schedule->flags = json_is_true(json_object_get(json, "late")) ? PLAN_LATE_GATE : 0;
    for (size_t i = 0; i < json_array_size(threads); i++) {
        struct thread *thread =
            image_thread(image, (uint32_t)json_integer_value(json_array_get(threads, i)));
        struct party *party = !thread                   ? NULL
                              : casting == CAST_BY_TEST ? thread->test
                                                        : &thread->self;
        if (!party)
            return NULL;
        *(i ? &schedule->others[schedule->other_count++] : &schedule->lead) = party;
    }
    return steps_from_json(schedule, steps) ? schedule : NULL;
}

char *rulings_export(const struct recording *recording)
{
    json_t *owners = json_array(), *races = json_array();
    VEC_EACH (correction, recording->corrections)
        json_array_append_new(owners,
                              json_pack("[IIIb]", (json_int_t)correction->access->thread->image->id,
                                        (json_int_t)correction->access->seq,
                                        (json_int_t)correction->key, correction->held));
    VEC_EACH (race, recording->races) {
        const struct ruling *ruling = (*race)->ruling;
        if (ruling)
            json_array_append_new(
                races, json_pack("{sI ss si sb sb so so so so so}", "image",
                                 (json_int_t)(*race)->image->id, "id", (*race)->id, "verdict",
                                 (int)ruling->verdict, "demoted", ruling->demoted, "fails",
                                 ruling->fails, "guard", text_to_json(ruling->guard), "reason",
                                 text_to_json(ruling->reason), "failing_test",
                                 text_to_json(ruling->failing_test), "failure",
                                 text_to_json(ruling->failure), "schedule",
                                 schedule_to_json(ruling->schedule)));
    }
    json_t *root = json_pack("{si sI so so}", "version", RULINGS_VERSION, "reruns",
                             (json_int_t)recording->reruns, "holders", owners, "cases", races);
    char *text = json_dumps(root, JSON_COMPACT);
    json_decref(root);
    return text ? text : must_copy("");
}

static void import_owners(struct recording *recording, json_t *owners)
{
    struct map touched = {0};
    for (size_t i = 0; i < json_array_size(owners); i++) {
        json_int_t id, seq, key;
        int held;
        if (json_unpack(json_array_get(owners, i), "[IIIb]", &id, &seq, &key, &held))
            continue;
        struct image *image = model_image(recording->model, (uint32_t)id);
        struct access *access = image ? image_access(image, (uint32_t)seq) : NULL;
        if (!access)
            continue;
        VEC_PUSH(recording->corrections, (struct correction){access, (uint32_t)key, held});
        *map_place(&touched, &image->id, sizeof image->id) = image;
    }
    VEC_EACH (image, recording->model->images) {
        if (map_get(&touched, &(*image)->id, sizeof(*image)->id) &&
            recording_covers(recording, *image))
            recording_apply_corrections(recording, *image);
    }
    map_free(&touched);
}

static void import_race(struct race *race, json_t *json)
{
    struct arena *arena = &race->image->model->arena;
    json_int_t verdict = json_integer_value(json_object_get(json, "verdict"));
    if (verdict <= VERDICT_NONE || verdict > VERDICT_UNDECIDED)
        return;
    struct ruling *ruling = recording_rule(race, (enum verdict_kind)verdict);
    ruling->demoted = json_is_true(json_object_get(json, "demoted"));
    ruling->fails = json_is_true(json_object_get(json, "fails"));
    ruling->guard = text_from_json(arena, json, "guard");
    ruling->reason = text_from_json(arena, json, "reason");
    ruling->failing_test = text_from_json(arena, json, "failing_test");
    ruling->failure = text_from_json(arena, json, "failure");
    ruling->schedule = schedule_from_json(race->image, json_object_get(json, "schedule"));
    if (verdict == VERDICT_UNDECIDED && !ruling->reason)
        ruling->reason = "no reason was stored";
}

bool rulings_import(struct recording *recording, const char *text, size_t size, struct error *error)
{
    json_error_t problem;
    json_t *root = json_loadb(text, size, 0, &problem);
    if (!root)
        return error_set(error, "%s", problem.text);
    if (json_integer_value(json_object_get(root, "version")) != RULINGS_VERSION) {
        json_decref(root);
        return error_set(error, "a newer envrace wrote them");
    }
    recording->reruns = (uint32_t)json_integer_value(json_object_get(root, "reruns"));
    import_owners(recording, json_object_get(root, "holders"));

    struct map by_key = {0};
    struct arena keys = {0};
    json_t *races = json_object_get(root, "cases");
    for (size_t i = 0; i < json_array_size(races); i++) {
        json_int_t image;
        const char *id;
        if (json_unpack(json_array_get(races, i), "{sI ss}", "image", &image, "id", &id))
            continue;
        const char *key = arena_format(&keys, "%lld %s", (long long)image, id);
        *map_place(&by_key, key, strlen(key)) = json_array_get(races, i);
    }
    VEC_EACH (race, recording->races) {
        const char *key =
            arena_format(&keys, "%lld %s", (long long)(*race)->image->id, (*race)->id);
        json_t *json = map_get(&by_key, key, strlen(key));
        if (json)
            import_race(*race, json);
    }
    map_free(&by_key);
    arena_free(&keys);
    json_decref(root);
    return true;
}
