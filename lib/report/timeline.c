/* Who uses each variable, and when. */
#include "analysis/model/names.h"
#include "report/finding.h"

enum {
    MOST_STACKS = 10000, /* for one variable; writes and racing reads get as many again */
    MOST_UNWRITTEN_STACKS = 300,
    MOST_LANE_EVENTS = 200
};

struct lane {
    struct party *party;
    access_list accesses;
};

static uint64_t since_start(const struct image *image, const struct record_head *head)
{
    return head->time > image->record->head.time ? head->time - image->record->head.time : 0;
}

static struct timeline_lane describe_lane(const struct lane *lane, uint64_t initial, size_t *stacks)
{
    const struct thread *head = lane->party->head;
    struct image *image = head->image;
    bool has_own_thread = !lane->party->is_test || image_is_libtest(image);
    const struct record_head *first = &lane->accesses.items[0]->record->head;
    const struct record_head *last = &VEC_LAST(lane->accesses)->record->head;
    struct timeline_lane described = {
        .party = names_party(lane->party),
        .start = since_start(image, head->start && has_own_thread ? &head->start->head : first),
        .end = since_start(
            image, head->end && has_own_thread && head->end->time > last->time ? head->end : last),
        .event_count =
            lane->accesses.count < MOST_LANE_EVENTS ? lane->accesses.count : MOST_LANE_EVENTS};
    described.events =
        arena_allocate(&image->model->arena, described.event_count, sizeof *described.events);
    for (size_t i = 0; i < lane->accesses.count; i++) {
        struct access *access = lane->accesses.items[i];
        uint64_t time = since_start(image, &access->record->head);
        if (access->kind == ACCESS_KIND_WRITE && access->value != initial &&
            !described.changed_from)
            described.changed_from = time;
        if (access->kind == ACCESS_KIND_WRITE && described.changed_from)
            described.changed_until = access->value == initial ? time : described.end;
        if (i >= described.event_count)
            continue;
        bool with_stack =
            *stacks <
            (access->racing || access->kind == ACCESS_KIND_WRITE ? 2 * MOST_STACKS : MOST_STACKS);
        *stacks += with_stack;
        described.events[i] = (struct timeline_event){time, access->racing,
                                                      describe_access(access, false, with_stack)};
    }
    return described;
}

static int compare_lanes(const void *left, const void *right)
{
    return COMPARE(((const struct timeline_lane *)left)->start,
                   ((const struct timeline_lane *)right)->start);
}

static void describe_lanes(struct variable_use *use, struct image *image,
                           const struct variable *variable)
{
    struct arena scratch = {0};
    struct map by_party = {0};
    VEC(struct lane *) lanes = {0};
    const access_list *lists[] = {&variable->accesses, &variable->inherited};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        VEC_EACH (access, *lists[i]) {
            if (((*access)->kind == ACCESS_KIND_READ && access_is_harness(*access)) ||
                (*access)->inherited_in_doubt)
                continue;
            struct party *party =
                access_party(*access, image->tests.count == 1 && image_is_libtest(image));
            void **place = map_place(&by_party, &party, sizeof(struct party *));
            if (!*place) {
                *place =
                    arena_copy(&scratch, &(struct lane){.party = party}, 1, sizeof(struct lane));
                VEC_PUSH(lanes, *place);
            }
            VEC_PUSH(((struct lane *)*place)->accesses, *access);
        }
    }
    use->lanes = arena_allocate(&image->model->arena, lanes.count, sizeof *use->lanes);
    uint64_t initial = pairs_initial_value(&variable->accesses);
    size_t stacks = variable->written ? 0 : MOST_STACKS - MOST_UNWRITTEN_STACKS;
    VEC_EACH (lane, lanes) {
        VEC_SORT((*lane)->accesses, compare_accesses);
        use->lanes[use->lane_count++] = describe_lane(*lane, initial, &stacks);
        VEC_FREE((*lane)->accesses);
    }
    qsort(use->lanes, use->lane_count, sizeof *use->lanes, compare_lanes);
    VEC_FREE(lanes);
    map_free(&by_party);
    arena_free(&scratch);
}

static enum variable_state state_of(const struct race *race)
{
    const struct ruling *ruling = race->ruling;
    if (ruling && ruling->verdict != VERDICT_UNDECIDED)
        return ruling->verdict == VERDICT_GUARDED ? VARIABLE_GUARDED : VARIABLE_RACY;
    return race->state == PAIR_RACING && !(ruling && ruling->demoted) ? VARIABLE_RACY
                                                                      : VARIABLE_SUSPECT;
}

/* A race with the next one on the same variable. */
struct link {
    const struct race *race;
    const struct link *next;
};

static struct variable_use judge_variable(struct image *image, const struct variable *variable,
                                          const struct link *races)
{
    struct variable_use use = {.name = variable->name, .program = image->executable};
    text_list guards = {0};
    VEC_EACH (access, variable->accesses) {
        if ((*access)->kind == ACCESS_KIND_WRITE)
            use.state = variable->guards.count ? VARIABLE_GUARDED : VARIABLE_PRIVATE;
    }
    VEC_EACH (guard, variable->guards)
        VEC_PUSH(guards, names_lock(image, *guard));
    for (; races; races = races->next) {
        const struct race *race = races->race;
        use.state = state_of(race) > use.state ? state_of(race) : use.state;
        if (race->ruling && race->ruling->guard)
            VEC_PUSH(guards, race->ruling->guard);
        VEC_EACH (pair, race->pairs) {
            bool racing = state_of(race) > VARIABLE_GUARDED && pair->status.state == race->state;
            pair->access->racing |= racing;
            pair->partner->racing |= racing;
        }
    }
    use.guards = describe_texts(&image->model->arena, &guards);
    return use;
}

void variables_describe(struct report *report, const struct recording *recording, bool with_lanes)
{
    struct map races = {0};
    struct arena links = {0};
    bool saw_threads = false;
    VEC_EACH (race, recording->races) {
        void **place = map_place(&races, &(*race)->variable, sizeof(struct variable *));
        *place = arena_copy(&links, &(struct link){*race, *place}, 1, sizeof(struct link));
    }
    VEC_EACH (image, recording->model->images)
        saw_threads |= (*image)->threaded && recording_covers(recording, *image);
    VEC_EACH (image, recording->model->images) {
        if (!recording_covers(recording, *image) || (saw_threads && !(*image)->threaded))
            continue;
        VEC_EACH (variable, (*image)->variables) {
            if (!with_lanes && !(*variable)->written)
                continue;
            struct variable_use use = judge_variable(
                *image, *variable, map_get(&races, variable, sizeof(struct variable *)));
            report->guarded_variables += use.state == VARIABLE_GUARDED;
            if (with_lanes)
                describe_lanes(&use, *image, *variable);
            if (use.lane_count)
                VEC_PUSH(report->variables, use);
        }
    }
    map_free(&races);
    arena_free(&links);
}
