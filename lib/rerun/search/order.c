#include "rerun/search/order.h"

enum {
    LONGER_PATIENCE = 3,
    ORDERS_LOOKED_BACK = 12,
    QUICK_NANOSECONDS = MOST_NANOSECONDS_IN_TURN / 4
};

static bool pauses_reader(const struct view *view)
{
    for (size_t i = 0; i + 1 < view->leg_count; i++) {
        if (view->legs[i].script == view->reader)
            return true;
    }
    return false;
}

/* Equal for the views whose writers move alike. */
static uint64_t legs_key(const struct view *view)
{
    uint64_t key = (view->lock ? view->lock->key : 0) + view->is_later;
    for (const struct leg *leg = view->legs; leg < view->legs + view->leg_count; leg++) {
        bool is_readers = leg->script == view->reader;
        key = hash_pair(
            hash_pair(key, is_readers ? 0 : (uintptr_t)leg->script),
            is_readers || !leg->until ? 0 : (uintptr_t)leg->until->call + leg->stops_before);
    }
    return key;
}

static bool holds_a_lock(const struct view *view)
{
    for (const struct leg *leg = view->legs; leg < view->legs + view->leg_count; leg++) {
        if (leg->script == view->reader && leg->until &&
            (leg->until->call->locks.count || leg->until->call->has_waited))
            return true;
    }
    return false;
}

/* A reader's shared calls count only if it is paused, or is run to show its usual path. */
static bool needs_own_process(const struct view *view)
{
    return view->reader->needs_own_process && (pauses_reader(view) || !view->meeting_count);
}

static bool can_share(struct goal goal)
{
    const struct view *view = goal.view;
    return !goal.entry->attempts && !needs_own_process(view) &&
           !(pauses_reader(view) && holds_a_lock(view));
}

/* Whether a test of USAGE could change what one of OTHERS finds. In turn, only a leftover can. */
static bool disturbs(const struct scripts *scripts, const uint8_t *usage, const uint8_t *others)
{
    unsigned disturbing = scripts->settler->races->tests_overlap ? USAGE_WRITES : USAGE_LEAVES;
    for (size_t i = 0; i < scripts->resource_count; i++) {
        if (usage[i] & disturbing && others[i])
            return true;
    }
    return false;
}

/* One quick reader may write what the others use, since it runs when they have ended. One whose
 * read is sure is likely to fail, and that should be known early. */
static bool would_be_last(const struct scripts *scripts, const struct order *order,
                          const struct view *view)
{
    const struct script *reader = view->reader;
    return !order->last && !view->lock && !pauses_reader(view) && !view_has_sure_read(view) &&
           party_recorded_time(reader->test) < MOST_NANOSECONDS_IN_TURN &&
           disturbs(scripts, reader->usage, reader->usage);
}

static bool admits(const struct scripts *scripts, const struct order *order,
                   const struct view *view)
{
    const struct script *reader = view->reader;
    if (order->goals.count == most_in_crowd(scripts->settler->image) || order->latest == reader ||
        disturbs(scripts, order->usage, reader->usage) ||
        (pauses_reader(view) &&
         order->nanoseconds + party_recorded_time(reader->test) > MOST_NANOSECONDS_IN_TURN))
        return false;
    return would_be_last(scripts, order, view) ||
           !(disturbs(scripts, reader->usage, order->usage) ||
             (order->last && disturbs(scripts, reader->usage, order->last->usage)));
}

static void admit(const struct scripts *scripts, struct order *order, struct goal goal)
{
    const struct script *reader = goal.view->reader;
    VEC_PUSH(order->goals, goal);
    order->latest = reader;
    order->nanoseconds += party_recorded_time(reader->test);
    if (would_be_last(scripts, order, goal.view)) {
        order->last = reader;
        return;
    }
    for (size_t i = 0; i < scripts->resource_count; i++)
        order->usage[i] |= reader->usage[i];
    if (order->last) {
        struct goal *end = &VEC_LAST(order->goals);
        end[0] = end[-1];
        end[-1] = goal;
    }
}

/* The orders with the same legs, the latest first. */
struct alike {
    struct order *order;
    struct alike *earlier;
};

void orders_add(struct orders *orders, const struct scripts *scripts, struct goal goal)
{
    const struct view *view = goal.view;
    void **latest = map_place(&orders->by_legs, &(uint64_t){legs_key(view)}, sizeof(uint64_t));
    struct alike *alike = can_share(goal) ? *latest : NULL;
    for (int tries = 1; alike && !admits(scripts, alike->order, view); tries++)
        alike = tries < ORDERS_LOOKED_BACK ? alike->earlier : NULL;
    struct order *order = alike ? alike->order : must_allocate(1, sizeof *order);
    if (!alike) {
        order->usage = must_allocate(scripts->resource_count, 1);
        VEC_PUSH(orders->all, order);
    }
    if (!alike && can_share(goal))
        *latest =
            arena_copy(&orders->by_legs.entries, &(struct alike){order, *latest}, 1, sizeof *alike);
    admit(scripts, order, goal);
}

void orders_free(struct orders *orders)
{
    VEC_EACH (order, orders->all) {
        VEC_FREE((*order)->goals);
        free((*order)->usage);
        free(*order);
    }
    VEC_FREE(orders->all);
    map_free(&orders->by_legs);
}

/* ---- Schedules ---- */

static struct step step_to(const struct leg *leg, bool makes_shared_calls)
{
    const struct move *move = leg->until;
    if (!move)
        return (struct step){.point = POINT_END};
    struct step step = move->after;
    /* Nothing can be paused just before a walk or a child. Just after, it holds the same locks. */
    if (leg->stops_before && move->arrivals) {
        step.point = POINT_ARRIVAL;
        step.ordinal = move->arrivals;
    }
    step.ordinal += makes_shared_calls ? move->call->shared_calls : 0;
    return step;
}

struct step order_step(struct goal goal, const struct leg *leg)
{
    /* The first test makes any set-up that it asks for, and a later one only if that one did not.
     */
    return step_to(leg, leg->has_set_up || leg->script == goal.view->legs[0].script ||
                            goal.entry->attempts > 1);
}

static const struct party *party_of(const struct leg *legs, size_t count,
                                    const struct script *script)
{
    bool is_paused = false;
    for (const struct leg *leg = legs; leg < legs + count; leg++) {
        if (leg->script == script && leg->until && leg->until->thread)
            return leg->until->thread;
        is_paused |= leg->script == script && leg->until;
    }
    return is_paused && script->has_worker ? &script->test->head->self : script->test;
}

static const char *describe(const struct scripts *scripts, const struct view *view)
{
    struct arena *arena = &scripts->settler->image->model->arena;
    const char *text = "";
    for (const struct leg *leg = view->legs; leg + 1 < view->legs + view->leg_count; leg++) {
        const struct call *call = leg->until ? leg->until->call : NULL;
        const char *what = call && call->resource != EVERY_RESOURCE
                               ? scripts_history(scripts, call->resource)->name
                               : "the environment";
        text = call ? arena_format(arena, "%s%s paused %s it %s %s, ", text,
                                   leg->script->test->name, leg->stops_before ? "before" : "after",
                                   call->writes ? "wrote" : "read", what)
                    : arena_format(arena, "%s%s ran to its end, ", text, leg->script->test->name);
    }
    return arena_format(arena, *text ? "%sthen %s ran" : "%s%s ran with no writer before it", text,
                        view->reader->test->name);
}

typedef VEC(const struct script *) group_list;

static uint32_t group_of(const group_list *groups, const struct script *script)
{
    uint32_t group = 0;
    while (group < groups->count && groups->items[group] != script)
        group++;
    return group;
}

/*
 * Returns how many groups the readers make. Many tests that start at once can trip each other up
 * in ways that no plain run would, as when one's child inherits another's pipe. So they share a
 * group only where that saves time, or where a lock will make them all wait.
 */
static uint32_t add_readers(const struct scripts *scripts, struct experiment *experiment,
                            const struct order *order, group_list *groups)
{
    const struct view *first = order->goals.items[0].view;
    bool can_take_turns = !first->lock && scripts->settler->races->tests_overlap;
    uint64_t in_turn = 0;
    VEC_EACH (goal, order->goals) {
        const struct view *view = goal->view;
        uint64_t time = party_recorded_time(view->reader->test);
        bool is_new =
            !groups->count || pauses_reader(first) || view->reader == order->last ||
            (can_take_turns && time < QUICK_NANOSECONDS && in_turn < MOST_NANOSECONDS_IN_TURN);
        schedule_add_party(&experiment->schedule, is_new ? NEW_GROUP : 0,
                           party_of(view->legs, view->leg_count, view->reader));
        in_turn += is_new && groups->count ? time : 0;
        if (is_new)
            VEC_PUSH(*groups, view->reader);
        experiment->is_alone |= needs_own_process(view);
    }
    return (uint32_t)groups->count;
}

static void add_writers(struct experiment *experiment, const struct view *view, group_list *groups)
{
    for (const struct leg *leg = view->legs; leg < view->legs + view->leg_count; leg++) {
        if (group_of(groups, leg->script) < groups->count)
            continue;
        schedule_add_party(&experiment->schedule, NEW_GROUP,
                           party_of(view->legs, view->leg_count, leg->script));
        VEC_PUSH(*groups, leg->script);
        experiment->is_alone |= leg->script->needs_own_process;
    }
}

struct experiment order_experiment(const struct scripts *scripts, const struct order *order)
{
    struct goal first = order->goals.items[0];
    const struct view *view = first.view;
    unsigned attempts = first.entry->attempts;
    struct experiment experiment = {
        .resource =
            view->meeting_count ? scripts_history(scripts, view->meetings->resource)->name : NULL,
        .description = scripts->settler->options->only_test ? describe(scripts, view) : NULL,
        .is_alone = attempts > 0,
        .is_tidy = view->lock || !view->meeting_count,
        .patience = attempts > 1 ? LONGER_PATIENCE : 1};
    struct schedule *schedule = &experiment.schedule;
    /* serial_test's waits have a time limit, and so look like sleep. */
    schedule->flags = view->lock && !attempts ? 0 : PLAN_PATIENT;
    group_list groups = {0};
    uint32_t readers = add_readers(scripts, &experiment, order, &groups);
    add_writers(&experiment, view, &groups);
    for (size_t i = 0; i < view->leg_count; i++) {
        bool is_readers = view->legs[i].script == view->reader;
        for (uint32_t reader = 0; reader < (is_readers ? readers : 1); reader++) {
            struct goal goal = order->goals.items[pauses_reader(view) ? reader : 0];
            const struct leg *leg = &goal.view->legs[i];
            struct step step = order_step(goal, leg);
            if (leg->hands_over && groups.count > 2)
                step.hands_over = group_of(&groups, leg->hands_over) + 1;
            schedule_add_step(schedule, is_readers ? reader : group_of(&groups, leg->script), step);
        }
    }
    for (uint32_t group = (uint32_t)groups.count; group-- > readers;)
        schedule_run_to_end(schedule, group);
    VEC_FREE(groups);
    return experiment;
}

struct experiment order_queue(const struct leg *leg, const script_list *others)
{
    struct experiment experiment = {.resource = leg->until->after.resource, .is_alone = true};
    struct schedule *schedule = &experiment.schedule;
    uint32_t holder = schedule_add_party(schedule, NEW_GROUP, party_of(leg, 1, leg->script));
    uint32_t queue = NEW_GROUP;
    VEC_EACH (script, *others)
        queue = schedule_add_party(schedule, queue, (*script)->test);
    schedule_add_step(schedule, holder, step_to(leg, true));
    schedule_run_to_end(schedule, queue);
    schedule_run_to_end(schedule, holder);
    return experiment;
}
