#include "rerun/schedule_json.h"

#include "base/json_bytes.h"

enum {
    MOST_GROUPS = 1 << 16,
    STORED_FLAGS = PLAN_PATIENT | PLAN_LATE_GATE | PLAN_BY_ARRIVAL
};

/* Version 1's ways to tell parties apart, and the one role that is not the paused party's. */
enum {
    BY_TEST = 0,
    BY_ARRIVAL = 2,
    ROLE_OTHER = 2
};

json_t *schedule_to_json(const struct schedule *schedule)
{
    if (!schedule)
        return json_null();
    json_t *parties = json_array(), *steps = json_array();
    VEC_EACH (party, schedule->parties)
        json_array_append_new(parties,
                              json_pack("[oII]", json_of_bytes(party->test),
                                        (json_int_t)party->lineage, (json_int_t)party->group));
    VEC_EACH (step, schedule->steps)
        json_array_append_new(steps,
                              json_pack("[IiIobI]", (json_int_t)step->group, (int)step->point,
                                        (json_int_t)step->ordinal, json_of_bytes(step->resource),
                                        step->under_std_lock, (json_int_t)step->hands_over));
    return json_pack("{si sI sI so so}", "flags", (int)(schedule->flags & STORED_FLAGS), "groups",
                     (json_int_t)schedule->group_count, "slowest",
                     (json_int_t)schedule->slowest_party, "parties", parties, "steps", steps);
}

static bool add_party(struct schedule *schedule, struct arena *arena, json_t *json)
{
    json_t *test;
    json_int_t lineage, group;
    if (json_unpack(json, "[oII]", &test, &lineage, &group) ||
        (group != NO_GROUP && (uint64_t)group >= schedule->group_count) ||
        (!lineage && !json_is_string(test)))
        return false;
    VEC_PUSH(schedule->parties, (struct scheduled_party){bytes_of_json(arena, test),
                                                         (uint64_t)lineage, (uint32_t)group});
    return true;
}

static bool add_step(struct schedule *schedule, struct arena *arena, json_t *json)
{
    json_t *resource;
    json_int_t group, ordinal;
    int point, under_std_lock;
    if (json_unpack(json, "[IiIob]", &group, &point, &ordinal, &resource, &under_std_lock) ||
        (uint64_t)group >= schedule->group_count || point < 0 || point >= POINT_KINDS)
        return false;
    uint32_t hands_over = (uint32_t)json_integer_value(json_array_get(json, 5));
    VEC_PUSH(schedule->steps,
             (struct step){(uint32_t)group, (enum point)point, (uint32_t)ordinal,
                           bytes_of_json(arena, resource), under_std_lock, hands_over, 0});
    return true;
}

static const struct schedule *keep_if(bool is_sound, struct arena *arena, struct schedule *schedule)
{
    const struct schedule *kept =
        is_sound && schedule->parties.count ? schedule_keep(arena, schedule) : NULL;
    schedule_free(schedule);
    return kept;
}

const struct schedule *schedule_from_json(struct arena *arena, json_t *json)
{
    json_t *parties, *steps;
    json_int_t groups, slowest;
    int flags;
    if (json_unpack(json, "{si sI sI so so}", "flags", &flags, "groups", &groups, "slowest",
                    &slowest, "parties", &parties, "steps", &steps) ||
        (uint64_t)groups > MOST_GROUPS || slowest < 0)
        return NULL;
    struct schedule schedule = {.flags = (unsigned)flags & STORED_FLAGS,
                                .group_count = (uint32_t)groups,
                                .slowest_party = (uint64_t)slowest};
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < json_array_size(parties); i++)
        is_sound = add_party(&schedule, arena, json_array_get(parties, i));
    for (size_t i = 0; is_sound && i < json_array_size(steps); i++)
        is_sound = add_step(&schedule, arena, json_array_get(steps, i));
    return keep_if(is_sound, arena, &schedule);
}

/* Each party's first touch in RACE, a write if it has one. */
static struct witness witness_of(const struct race *race, const struct party *const ends[2],
                                 bool by_thread)
{
    const struct touch *found[2] = {NULL, NULL};
    VEC_EACH (pair, race->pairs) {
        const struct party *writer = touch_party(pair_write(pair), by_thread);
        const struct party *other = touch_party(pair_other(pair), by_thread);
        if ((writer == ends[0] && other == ends[1]) || (writer == ends[1] && other == ends[0]))
            return (struct witness){pair_write(pair), pair_other(pair), pair->by_thread};
        for (int end = 0; end < 2; end++) {
            if (writer == ends[end] &&
                (!found[end] || found[end]->access->kind != ACCESS_KIND_WRITE))
                found[end] = pair_write(pair);
            else if (other == ends[end] && !found[end])
                found[end] = pair_other(pair);
        }
    }
    int writer = found[0] && found[0]->access->kind == ACCESS_KIND_WRITE ? 0 : 1;
    if (!found[0] || !found[1] || found[writer]->access->kind != ACCESS_KIND_WRITE)
        return (struct witness){0};
    return (struct witness){found[writer], found[1 - writer], by_thread};
}

const struct schedule *schedule_from_version_1(const struct race *race, json_t *json,
                                               struct witness *witness)
{
    const struct image *image = race->among->image;
    int casting;
    json_t *threads, *steps;
    if (json_unpack(json, "{si so so}", "casting", &casting, "threads", &threads, "steps",
                    &steps) ||
        json_array_size(threads) < 2)
        return NULL;
    struct schedule schedule = {.group_count = 2};
    schedule.flags = (json_is_true(json_object_get(json, "late")) ? PLAN_LATE_GATE : 0) |
                     (casting == BY_ARRIVAL ? PLAN_BY_ARRIVAL : 0);
    const struct party *ends[2] = {NULL, NULL};
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < json_array_size(threads); i++) {
        const struct thread *thread =
            image_thread(image, (uint32_t)json_integer_value(json_array_get(threads, i)));
        const struct party *party = !thread              ? NULL
                                    : casting == BY_TEST ? thread->test
                                                         : &thread->self;
        is_sound = party && (!party->is_test || image->harness->tests_own_threads);
        if (is_sound)
            schedule_add_party(&schedule, casting == BY_ARRIVAL ? NO_GROUP : i > 0, party);
        if (i < COUNT_OF(ends))
            ends[i] = party;
    }
    for (size_t i = 0; is_sound && i < json_array_size(steps); i++) {
        int role, point;
        json_int_t ordinal;
        is_sound = !json_unpack(json_array_get(steps, i), "[iiI]", &role, &point, &ordinal) &&
                   point >= 0 && point < POINT_KINDS;
        if (is_sound)
            schedule_add_step(&schedule, role == ROLE_OTHER,
                              (struct step){.point = (enum point)point,
                                            .ordinal = (uint32_t)ordinal,
                                            .resource = race->name});
    }
    if (is_sound)
        *witness = witness_of(race, ends, casting != BY_TEST);
    return keep_if(is_sound, &image->model->arena, &schedule);
}
