/* Who uses each variable, and when. */
#include "analysis/model/names.h"
#include "report/findings/finding.h"
#include "report/findings/sides.h"
#include "trace/hash.h"

enum {
    MOST_STACKS = 10000, /* for one variable; writes and racing reads get as many again */
    MOST_UNWRITTEN_STACKS = 300,
    MOST_LANE_EVENTS = 200,  /* and beyond those, each write that differs from the earlier ones */
    MOST_MEMORY_READERS = 64 /* of one race, that each write is judged against */
};

struct lane {
    const struct party *party;
    side_touches touches;
};

/* What one resource's timeline is made from. */
struct timeline {
    const struct races *races;
    const struct resource *resource;
    const struct history *history; /* NULL if no party changed it */
    struct map racing;             /* accesses */
    struct map in_memory_races;    /* writes */
    size_t stacks;
    VEC(struct lane *) lanes;
    struct map lanes_by_party;
    struct arena arena;
};

static bool is_racing(const struct timeline *timeline, const struct access *access)
{
    return map_get(&timeline->racing, &access, sizeof(struct access *));
}

static uint64_t since_start(const struct image *image, const struct record_head *head)
{
    return head->time > image->record->head.time ? head->time - image->record->head.time : 0;
}

static bool is_new_write(struct map *listed, const struct access *write, bool in_memory_race)
{
    uint64_t key = hash_words(in_memory_race, write->frames, write->depth);
    void **place = map_place(listed, &key, sizeof key);
    bool is_new = !*place;
    *place = listed;
    return is_new;
}

static struct timeline_lane describe_lane(struct timeline *timeline, const struct lane *lane)
{
    const struct thread *head = lane->party->head;
    const struct image *image = head->image;
    bool has_own_thread = !lane->party->is_test || image->harness->tests_own_threads;
    const struct record_head *first = &lane->touches.items[0]->access->record->head;
    const struct record_head *last = &VEC_LAST(lane->touches)->access->record->head;
    struct timeline_lane described = {
        .party = names_party(lane->party),
        .start = since_start(image, head->start && has_own_thread ? &head->start->head : first),
        .end = since_start(
            image, head->end && has_own_thread && head->end->time > last->time ? head->end : last)};
    VEC(struct timeline_event) events = {0};
    struct map listed = {0};
    uint64_t initial = timeline->history ? timeline->history->initial : VALUE_UNKNOWN;
    for (size_t i = 0; i < lane->touches.count; i++) {
        const struct access *access = lane->touches.items[i]->access;
        uint64_t time = since_start(image, &access->record->head);
        bool writes = access->kind == ACCESS_KIND_WRITE, racing = is_racing(timeline, access);
        if (writes && access->value != initial && !described.changed_from)
            described.changed_from = time;
        if (writes && described.changed_from)
            described.changed_until = access->value == initial ? time : described.end;
        bool in_memory_race = map_get(&timeline->in_memory_races, &access, sizeof(struct access *));
        bool is_new = writes && is_new_write(&listed, access, in_memory_race);
        if (i >= MOST_LANE_EVENTS && !is_new)
            continue;
        racing |= in_memory_race;
        bool with_stack =
            is_new || timeline->stacks < (racing || writes ? 2 * MOST_STACKS : MOST_STACKS);
        timeline->stacks += with_stack;
        VEC_PUSH(events,
                 (struct timeline_event){time, racing,
                                         describe_touch(timeline->races->locksets,
                                                        lane->touches.items[i], false, with_stack),
                                         in_memory_race});
    }
    described.events =
        arena_copy(&image->model->arena, events.items, events.count, sizeof *events.items);
    described.event_count = events.count;
    VEC_FREE(events);
    map_free(&listed);
    return described;
}

static int compare_lanes(const void *left, const void *right)
{
    return COMPARE(((const struct timeline_lane *)left)->start,
                   ((const struct timeline_lane *)right)->start);
}

static void add_to_lane(struct timeline *timeline, const struct touch *touch)
{
    const struct image *image = timeline->races->image;
    const struct party *party =
        touch_party(touch, image->tests.count == 1 && image->harness->tests_own_threads);
    void **place = map_place(&timeline->lanes_by_party, &party, sizeof(struct party *));
    if (!*place) {
        *place =
            arena_copy(&timeline->arena, &(struct lane){.party = party}, 1, sizeof(struct lane));
        VEC_PUSH(timeline->lanes, *place);
    }
    VEC_PUSH(((struct lane *)*place)->touches, touch);
}

static void describe_lanes(struct variable_use *use, struct timeline *timeline)
{
    VEC_EACH (access, timeline->resource->accesses) {
        struct touch touch = touch_of_access(*access);
        if ((*access)->kind != ACCESS_KIND_READ || !access_is_harness(*access))
            add_to_lane(timeline, arena_copy(&timeline->arena, &touch, 1, sizeof touch));
    }
    for (size_t i = 0; timeline->history && i < timeline->history->touches.count; i++) {
        const struct touch *touch = timeline->history->touches.items[i];
        const struct access *access = touch->access;
        bool is_wide = access->kind == ACCESS_KIND_CHILD || !*access->name;
        if (is_wide && touch->test == access->test &&
            (!touch_is_possible(touch) || is_racing(timeline, access)))
            add_to_lane(timeline, touch);
    }
    use->lanes = arena_allocate(&timeline->races->image->model->arena, timeline->lanes.count,
                                sizeof *use->lanes);
    timeline->stacks = timeline->history ? 0 : MOST_STACKS - MOST_UNWRITTEN_STACKS;
    VEC_EACH (lane, timeline->lanes) {
        VEC_SORT((*lane)->touches, compare_touches);
        use->lanes[use->lane_count++] = describe_lane(timeline, *lane);
        VEC_FREE((*lane)->touches);
    }
    qsort(use->lanes, use->lane_count, sizeof *use->lanes, compare_lanes);
    VEC_FREE(timeline->lanes);
    map_free(&timeline->lanes_by_party);
    arena_free(&timeline->arena);
}

static enum variable_state state_of(const struct race *race, const struct verdict *verdict)
{
    if (verdict && verdict->kind == VERDICT_GUARDED)
        return VARIABLE_GUARDED;
    if (verdict && verdict->kind == VERDICT_UNNOTICED)
        return verdict->guard ? VARIABLE_GUARDED : VARIABLE_PRIVATE;
    return race_is_suspect(race, verdict) ? VARIABLE_SUSPECT : VARIABLE_RACY;
}

/* A race with the next one on the same resource. */
struct link {
    const struct race *race;
    const struct link *next;
};

static void mark_racing(struct timeline *timeline, const struct race *race,
                        const struct verdict *verdict)
{
    struct race_sides sides = {0};
    sides_gather(&sides, race, verdict);
    VEC_EACH (side, sides.all) {
        VEC_EACH (touch, (*side)->touches)
            *map_place(&timeline->racing, &(*touch)->access, sizeof(struct access *)) = timeline;
    }
    sides_free(&sides);
}

static struct variable_use judge_variable(const struct recording *recording,
                                          struct timeline *timeline, const struct link *link,
                                          bool with_lanes)
{
    const struct image *image = timeline->races->image;
    struct variable_use use = {.name = timeline->resource->name, .program = image->executable};
    const lock_list *locks =
        map_get(&timeline->races->guards, &timeline->history, sizeof(struct history *));
    text_list guards = {0};
    for (size_t i = 0; locks && i < locks->count; i++)
        VEC_PUSH(guards, names_lock(image, locks->items[i]->name));
    VEC_EACH (access, timeline->resource->accesses) {
        if ((*access)->kind == ACCESS_KIND_WRITE)
            use.state = guards.count ? VARIABLE_GUARDED : VARIABLE_PRIVATE;
    }
    for (; link; link = link->next) {
        const struct verdict *verdict = recording_verdict(recording, link->race);
        enum variable_state state = state_of(link->race, verdict);
        use.state = state > use.state ? state : use.state;
        if (verdict && verdict->guard)
            VEC_PUSH(guards, verdict->guard);
        if (with_lanes && state > VARIABLE_GUARDED)
            mark_racing(timeline, link->race, verdict);
    }
    use.guards = describe_texts(&image->model->arena, &guards);
    return use;
}

static bool has_write(const struct resource *resource)
{
    VEC_EACH (access, resource->accesses) {
        if ((*access)->kind == ACCESS_KIND_WRITE)
            return true;
    }
    return false;
}

/* The worst that WRITE fares against the readers of RACE, which names only one write for each. */
static enum pair_state judge_memory(const struct race *race, const struct access *write)
{
    const struct races *races = race->among;
    struct pairing pairing = races_pairing(races, true);
    struct touch touch = touch_of_access(write);
    enum pair_state worst = PAIR_CLEAR;
    for (size_t i = 0; i < race->pairs.count && i < MOST_MEMORY_READERS; i++) {
        const struct touch *read = pair_other(&race->pairs.items[i]);
        bool by_thread = !touch.test || !read->test || touch.test == read->test ||
                         !(races->tests_overlap || races->image->harness->tests_own_threads);
        if (!access_is_recorded(read->access))
            continue;
        enum pair_state state = pairs_judge(&pairing, &touch, read, by_thread).state;
        worst = state > worst ? state : worst;
    }
    return worst;
}

/* A memory race goes by its reader's variable, and any variable's write can be in it. */
static void mark_memory_races(const struct recording *recording, struct timeline *timeline,
                              struct variable_use *use)
{
    VEC_EACH (race, timeline->races->all) {
        enum variable_state state = (*race)->kind == RACE_MEMORY
                                        ? state_of(*race, recording_verdict(recording, *race))
                                        : VARIABLE_PRIVATE;
        if (state <= VARIABLE_GUARDED)
            continue;
        VEC_EACH (write, timeline->resource->accesses) {
            enum pair_state worst = access_is_concurrent(*write) && access_moves(*write)
                                        ? judge_memory(*race, *write)
                                        : PAIR_CLEAR;
            if (worst < PAIR_DOUBTFUL)
                continue;
            *map_place(&timeline->in_memory_races, write, sizeof(struct access *)) = timeline;
            enum variable_state own = worst < (*race)->state ? VARIABLE_SUSPECT : state;
            use->state = own > use->state ? own : use->state;
        }
    }
}

static void describe_resource(struct report *report, const struct recording *recording,
                              struct timeline timeline, const struct link *link, bool with_lanes)
{
    struct variable_use use = judge_variable(recording, &timeline, link, with_lanes);
    report->guarded_variables += use.state == VARIABLE_GUARDED;
    if (with_lanes) {
        mark_memory_races(recording, &timeline, &use);
        describe_lanes(&use, &timeline);
    }
    if (use.lane_count)
        VEC_PUSH(report->variables, use);
    map_free(&timeline.racing);
    map_free(&timeline.in_memory_races);
}

static void describe_image(struct report *report, const struct recording *recording,
                           const struct races *races, const struct map *links, bool with_lanes,
                           bool with_unwritten)
{
    VEC_EACH (resource, races->image->resources) {
        struct timeline timeline = {.races = races,
                                    .resource = *resource,
                                    .history =
                                        histories_find(&races->histories, (*resource)->name)};
        /* Nearly every test reads the folder and the umask, which is of interest once one is
         * changed. */
        if (timeline.history || (with_lanes && resource_is_variable((*resource)->name) &&
                                 (with_unwritten || has_write(*resource))))
            describe_resource(report, recording, timeline,
                              map_get(links, resource, sizeof(struct resource *)), with_lanes);
    }
    struct resource cleared = {.name = "environ"};
    VEC_EACH (access, races->image->wide_accesses) {
        if ((*access)->op == OP_CLEARENV && with_lanes)
            VEC_PUSH(cleared.accesses, *access);
    }
    if (cleared.accesses.count)
        describe_resource(report, recording,
                          (struct timeline){.races = races, .resource = &cleared}, NULL, true);
    VEC_FREE(cleared.accesses);
}

void variables_describe(struct report *report, const struct recording *recording, bool with_lanes)
{
    struct map links = {0};
    struct arena arena = {0};
    bool saw_threads = false;
    VEC_EACH (race, recording->races) {
        const struct resource *resource = image_resource((*race)->among->image, (*race)->name);
        void **place = map_place(&links, &resource, sizeof(struct resource *));
        *place = arena_copy(&arena, &(struct link){*race, *place}, 1, sizeof(struct link));
    }
    VEC_EACH (races, recording->images)
        saw_threads |= (*races)->image->threaded != 0;
    /* Beside a suite, what its children and doctests only read is noise. */
    VEC_EACH (races, recording->images)
        describe_image(report, recording, *races, &links, with_lanes,
                       !saw_threads || (*races)->image->threaded);
    map_free(&links);
    arena_free(&arena);
}
