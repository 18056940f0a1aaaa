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
    event_list events;
};

static uint64_t since_start(const struct image *image, const struct record_head *head)
{
    return head->time > image->record->head.time ? head->time - image->record->head.time : 0;
}

static struct timeline_lane describe_lane(const struct lane *lane, uint64_t baseline,
                                          size_t *stacks)
{
    const struct thread *head = lane->party->head;
    struct image *image = head->image;
    bool has_own_thread = !lane->party->is_test || image_is_libtest(image);
    const struct record_head *first = &lane->events.items[0]->record->head;
    const struct record_head *last = &VEC_LAST(lane->events)->record->head;
    struct timeline_lane described = {
        .party = naming_party(lane->party),
        .start = since_start(image, head->start && has_own_thread ? &head->start->head : first),
        .end = since_start(
            image, head->end && has_own_thread && head->end->time > last->time ? head->end : last),
        .event_count =
            lane->events.count < MOST_LANE_EVENTS ? lane->events.count : MOST_LANE_EVENTS};
    described.events =
        arena_allocate(&image->model->arena, described.event_count, sizeof *described.events);
    for (size_t i = 0; i < lane->events.count; i++) {
        struct event *event = lane->events.items[i];
        uint64_t time = since_start(image, &event->record->head);
        if (event->kind == EVENT_WRITE && event->value != baseline && !described.changed_from)
            described.changed_from = time;
        if (event->kind == EVENT_WRITE && described.changed_from)
            described.changed_until = event->value == baseline ? time : described.end;
        if (i >= described.event_count)
            continue;
        bool with_stack =
            *stacks < (event->racing || event->kind == EVENT_WRITE ? 2 * MOST_STACKS : MOST_STACKS);
        *stacks += with_stack;
        described.events[i] =
            (struct timeline_event){time, event->racing, describe_access(event, false, with_stack)};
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
    const event_list *lists[] = {&variable->events, &variable->inherited};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        VEC_EACH (event, *lists[i]) {
            if (((*event)->kind == EVENT_READ && event_is_harness(*event)) ||
                (*event)->inherited_in_doubt)
                continue;
            struct party *party =
                event_party(*event, image->tests.count == 1 && image_is_libtest(image));
            void **place = map_place(&by_party, &party, sizeof(struct party *));
            if (!*place) {
                *place =
                    arena_copy(&scratch, &(struct lane){.party = party}, 1, sizeof(struct lane));
                VEC_PUSH(lanes, *place);
            }
            VEC_PUSH(((struct lane *)*place)->events, *event);
        }
    }
    use->lanes = arena_allocate(&image->model->arena, lanes.count, sizeof *use->lanes);
    uint64_t baseline = pairs_baseline(&variable->events);
    size_t stacks = variable->written ? 0 : MOST_STACKS - MOST_UNWRITTEN_STACKS;
    VEC_EACH (lane, lanes) {
        VEC_SORT((*lane)->events, compare_events);
        use->lanes[use->lane_count++] = describe_lane(*lane, baseline, &stacks);
        VEC_FREE((*lane)->events);
    }
    qsort(use->lanes, use->lane_count, sizeof *use->lanes, compare_lanes);
    VEC_FREE(lanes);
    map_free(&by_party);
    arena_free(&scratch);
}

static enum variable_state state_of(const struct case_file *file)
{
    const struct ruling *ruling = file->ruling;
    if (ruling && ruling->verdict != VERDICT_UNDECIDED)
        return ruling->verdict == VERDICT_GUARDED ? VARIABLE_GUARDED : VARIABLE_RACY;
    return file->standing == STANDING_RACING && !(ruling && ruling->demoted) ? VARIABLE_RACY
                                                                             : VARIABLE_SUSPECT;
}

/* A case with the next one on the same variable. */
struct link {
    const struct case_file *file;
    const struct link *next;
};

static struct variable_use judge_variable(struct image *image, const struct variable *variable,
                                          const struct link *cases)
{
    struct variable_use use = {.name = variable->name, .program = image->executable};
    text_list guards = {0};
    VEC_EACH (event, variable->events) {
        if ((*event)->kind == EVENT_WRITE)
            use.state = variable->guards.count ? VARIABLE_GUARDED : VARIABLE_PRIVATE;
    }
    VEC_EACH (guard, variable->guards)
        VEC_PUSH(guards, naming_lock(image, *guard));
    for (; cases; cases = cases->next) {
        const struct case_file *file = cases->file;
        use.state = state_of(file) > use.state ? state_of(file) : use.state;
        if (file->ruling && file->ruling->guard)
            VEC_PUSH(guards, file->ruling->guard);
        VEC_EACH (claim, file->claims) {
            bool racing =
                state_of(file) > VARIABLE_GUARDED && claim->judgement.standing == file->standing;
            claim->event->racing |= racing;
            claim->partner->racing |= racing;
        }
    }
    use.guards = describe_texts(&image->model->arena, &guards);
    return use;
}

void variables_describe(struct report *report, const struct recording *recording, bool with_lanes)
{
    struct map cases = {0};
    struct arena links = {0};
    bool saw_threads = false;
    VEC_EACH (file, recording->cases) {
        void **place = map_place(&cases, &(*file)->variable, sizeof(struct variable *));
        *place = arena_copy(&links, &(struct link){*file, *place}, 1, sizeof(struct link));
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
                *image, *variable, map_get(&cases, variable, sizeof(struct variable *)));
            report->guarded_variables += use.state == VARIABLE_GUARDED;
            if (with_lanes)
                describe_lanes(&use, *image, *variable);
            if (use.lane_count)
                VEC_PUSH(report->variables, use);
        }
    }
    map_free(&cases);
    arena_free(&links);
}
