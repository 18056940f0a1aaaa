#include "rerun/orders/script.h"

enum {
    MOST_STATES = 512,
    MOST_MISSES = 3
};

struct call *scripts_call(struct scripts *scripts, const struct touch *touch, uint32_t repeat)
{
    struct settler *settler = scripts->settler;
    uintptr_t key[] = {(uintptr_t)touch->access, repeat};
    void **place = map_place(&scripts->calls, key, sizeof key);
    if (!*place) {
        struct call call = {.touch = touch,
                            .repeat = repeat,
                            .step = step_after(settler->races->locksets, touch->access, touch->name,
                                               access_outlives_test(touch->access)),
                            .signature = access_signature(touch->access)};
        call.step.ordinal += repeat;
        *place = arena_copy(&settler->arena, &call, 1, sizeof call);
    }
    return *place;
}

static int compare_states(const void *left, const void *right)
{
    const struct call *a = *(struct call *const *)left, *b = *(struct call *const *)right;
    int order = COMPARE(b->changes, a->changes);
    return order ? order : COMPARE(a->touch->access->seq, b->touch->access->seq);
}

static uint64_t part_of_view(const struct history *history, uint64_t value)
{
    return value == history->resting ? 0 : hash_mix((uintptr_t)history, value);
}

static void find_states(struct scripts *scripts, struct script *script)
{
    const struct histories *histories = &scripts->settler->races->histories;
    touch_list writes = {0};
    bool is_on_own_thread = true;
    VEC_EACH (use, *settler_uses(scripts->settler, script->test)) {
        script->writes |= (*use)->writes;
        VEC_EACH (touch, (*use)->touches) {
            if (touch_changes(*touch))
                VEC_PUSH(writes, *touch);
            is_on_own_thread &= !touch_changes(*touch) || thread_is_test((*touch)->access->thread);
        }
    }
    VEC_SORT(writes, compare_touches);
    struct map seen = {0};
    uint64_t view = 0;
    size_t changes = 0;
    VEC_EACH (each, writes) {
        const struct touch *write = *each;
        const struct history *history = histories_find(histories, write->name);
        uint64_t before = part_of_view(history, write->expected[false]);
        uint64_t after = part_of_view(history, write->access->value);
        view ^= before ^ after;
        changes += (size_t)((after != 0) - (before != 0));
        bool call_goes_on =
            each + 1 < writes.items + writes.count && each[1]->access == write->access;
        void **is_known = call_goes_on || !changes ? NULL : map_place(&seen, &view, sizeof view);
        if (!is_known || *is_known)
            continue;
        *is_known = script;
        script->has_more_states |= script->states.count == MOST_STATES;
        if (script->has_more_states)
            break;
        VEC_PUSH(script->states, scripts_call(scripts, write, 0));
        VEC_LAST(script->states)->changes = changes;
    }
    VEC_SORT(script->states, compare_states);
    script->writes_on_own_thread = is_on_own_thread && writes.count;
    map_free(&seen);
    VEC_FREE(writes);
}

struct script *scripts_of(struct scripts *scripts, const struct party *test)
{
    void **place = map_place(&scripts->by_test, &test, sizeof(struct party *));
    if (!*place) {
        struct script fresh = {.test = test,
                               .may_be_slow = party_recorded_time(test) > SLOW_NANOSECONDS};
        *place = arena_copy(&scripts->settler->arena, &fresh, 1, sizeof fresh);
        VEC_PUSH(scripts->all, *place);
        find_states(scripts, *place);
    }
    return *place;
}

static int compare_scripts(const void *left, const void *right)
{
    const struct script *a = *(struct script *const *)left, *b = *(struct script *const *)right;
    int order = COMPARE(b->states.count > 0, a->states.count > 0);
    order = order ? order : COMPARE(b->is_racing, a->is_racing);
    return order ? order : strcmp(a->test->name, b->test->name);
}

static int compare_contests(const void *left, const void *right)
{
    const struct contest *a = *(struct contest *const *)left, *b = *(struct contest *const *)right;
    int order = COMPARE(a->rival->states.count > 0, b->rival->states.count > 0);
    return order ? order : strcmp(a->rival->test->name, b->rival->test->name);
}

struct contest *scripts_contest(const struct scripts *scripts, const struct script *lead,
                                const struct script *rival)
{
    return map_get(&scripts->contests, (const void *[]){lead, rival}, 2 * sizeof(void *));
}

static void add_stakes(struct scripts *scripts, struct rivalry *rivalry)
{
    struct script *ends[] = {scripts_of(scripts, rivalry->sides[0].use->test),
                             scripts_of(scripts, rivalry->sides[1].use->test)};
    for (int side = 0; side < 2; side++) {
        struct script *lead = ends[side];
        struct contest fresh = {.lead = lead, .rival = ends[1 - side]};
        lead->is_racing |= rivalry->status.state == PAIR_RACING;
        lead->has_worker |=
            lead->writes_on_own_thread && rivalry->witness.other->doubt == DOUBT_WORKER;
        if (!rivalry->sides[side].needs.count && !rivalry->sides[side].has_window)
            continue;
        void **place =
            map_place(&scripts->contests, (void *[]){lead, fresh.rival}, 2 * sizeof(void *));
        if (!*place) {
            *place = arena_copy(&scripts->settler->arena, &fresh, 1, sizeof fresh);
            VEC_PUSH(lead->contests, *place);
        }
        struct contest *contest = *place;
        VEC_PUSH(contest->stakes, (struct stake){rivalry, side});
        contest->next_state = 0;
    }
}

void scripts_build(struct scripts *scripts, struct settler *settler, rivalry_list *rivalries)
{
    *scripts = (struct scripts){.settler = settler, .rivalries = rivalries};
    VEC_EACH (rivalry, *rivalries)
        add_stakes(scripts, *rivalry);
    VEC_EACH (script, scripts->all)
        VEC_SORT((*script)->contests, compare_contests);
    VEC_SORT(scripts->all, compare_scripts);
}

void scripts_reveal(struct scripts *scripts, const struct rerun *rerun,
                    const struct outcome *outcome)
{
    struct settler *settler = scripts->settler;
    const struct party *seen = outcome->party;
    const struct party *test = seen ? image_test(settler->image, seen->name) : NULL;
    for (size_t i = 0; test && i < rerun->image->accesses.count; i++) {
        const struct access *access = rerun->image->accesses.items[i];
        const struct history *history =
            access->test == seen && access->kind == ACCESS_KIND_READ
                ? histories_find(&settler->races->histories, access->name)
                : NULL;
        void **is_known = history ? map_place(&scripts->revealed, (const void *[]){test, history},
                                              2 * sizeof(void *))
                                  : NULL;
        if (!is_known || *is_known)
            continue;
        *is_known = scripts;
        bool is_recorded =
            !settler_wants_history(settler, history) ||
            traits_of_access(locksets_traits(rerun->locksets), access) & (TRAIT_ONCE | TRAIT_PANIC);
        VEC_EACH (use, *settler_uses(settler, test))
            is_recorded |= (*use)->history == history;
        size_t first = scripts->rivalries->count;
        struct touch read = touch_of_access(access);
        if (!is_recorded)
            rivalries_reveal(settler, scripts->rivalries, history, &read);
        for (; first < scripts->rivalries->count; first++)
            add_stakes(scripts, scripts->rivalries->items[first]);
    }
}

void scripts_free(struct scripts *scripts)
{
    VEC_EACH (script, scripts->all) {
        VEC_EACH (contest, (*script)->contests)
            VEC_FREE((*contest)->stakes);
        VEC_FREE((*script)->contests);
        VEC_FREE((*script)->states);
    }
    VEC_FREE(scripts->all);
    map_free(&scripts->by_test);
    map_free(&scripts->calls);
    map_free(&scripts->contests);
    map_free(&scripts->revealed);
    map_free(&scripts->faced);
    map_free(&scripts->shown);
    map_free(&scripts->glimpsed);
}

uint32_t script_enter(const struct script *script, const struct call *call,
                      struct schedule *schedule)
{
    const struct access *access = call->touch->access;
    if (access_outlives_test(access))
        return schedule_add_party(schedule, NEW_GROUP, &access->thread->self);
    return schedule_add_party(schedule, NEW_GROUP,
                              script->has_worker ? &script->test->head->self : script->test);
}

/* The access of TEST in a rerun that is made where CALL was, and for the same time there. */
static const struct access *find_call(const struct call *call, const struct party *test)
{
    const struct access *recorded = call->touch->access, *found = NULL;
    size_t earlier = 0;
    VEC_EACH (access, recorded->thread->image->accesses) {
        earlier += (*access)->test == recorded->test && (*access)->seq < recorded->seq &&
                   (*access)->op == recorded->op && access_signature(*access) == call->signature;
    }
    VEC_EACH (access, test->head->image->accesses) {
        if ((*access)->test != test || access_signature(*access) != call->signature)
            continue;
        found = *access;
        if (!earlier--)
            break;
    }
    return found;
}

bool call_check(struct call *call, const struct rerun *rerun, const struct outcome *outcome,
                bool was_alone)
{
    const struct access *point = outcome->pause.point;
    if (call_was_reached(call, outcome))
        return true;
    const struct party *party = outcome->party;
    const struct party *test = party && !party->is_test ? party->head->test : party;
    const struct access *own = test ? find_call(call, test) : NULL;
    /* The same step by another way, such as a removal where a leftover was put back. */
    if (point && !own && !(traits_of_access(locksets_traits(rerun->locksets), point) & TRAIT_ONCE))
        return true;
    if (own)
        call->step.ordinal =
            step_after(NULL, own, call->step.resource, !party->is_test).ordinal + call->repeat;
    call->is_absent = ++call->misses == MOST_MISSES || (!own && was_alone);
    return false;
}

bool stake_is_changed_at(const struct stake *stake, const struct call *call)
{
    const struct side *side = stake_side(stake);
    return side->has_window &&
           use_value_after(side->use, call->touch->access->seq) != stake->rivalry->history->resting;
}

/* Only tests that just read are still worth listing, and slow ones get a single try. */
bool contest_has_answer(const struct scripts *scripts, const struct contest *contest,
                        const struct stake *stake)
{
    const struct rivalry *rivalry = stake->rivalry;
    const void *key[] = {contest->rival, rivalry->history};
    bool had_its_try = contest->rival->is_slow && map_get(&scripts->glimpsed, key, sizeof key);
    if (rivalry->verdict->failures.count)
        return had_its_try || rivalry->sides[1 - stake->side].use->writes;
    /* A child that was not seen to read the variable is not worth more than its parent. */
    return had_its_try && rivalry->is_unlikely &&
           settler_resource_fails(scripts->settler, rivalry->history);
}

/* What CONTEST's rival can see of the state at CALL, unless all of that is shut off from it. */
static uint64_t view_at(const struct scripts *scripts, const struct contest *contest,
                        const struct call *call)
{
    uint64_t view = 0;
    bool is_worth_it = false;
    VEC_EACH (stake, contest->stakes) {
        const struct rivalry *rivalry = stake->rivalry;
        if (!stake_is_changed_at(stake, call))
            continue;
        view += part_of_view(rivalry->history,
                             use_value_after(stake_side(stake)->use, call->touch->access->seq));
        bool is_answered = verdict_knows_worst(rivalry->verdict, contest->rival->test->name) ||
                           contest_has_answer(scripts, contest, stake);
        is_worth_it |=
            !is_answered &&
            (rivalry->state == RIVALRY_MET ||
             (rivalry->state == RIVALRY_OPEN && !rivalry->status.lock && !contest->was_blocked));
    }
    return is_worth_it ? view : 0;
}

static void **shown_place(struct scripts *scripts, const struct contest *contest,
                          const struct stake *stake, const struct call *call)
{
    uint64_t key[] = {(uintptr_t)contest->rival, (uintptr_t)stake->rivalry->history,
                      use_value_after(stake_side(stake)->use, call->touch->access->seq)};
    return map_place(&scripts->shown, key, sizeof key);
}

/* A slow test that only possibly reads is shown every value, but not every mix of them. */
static bool has_seen_each_value(struct scripts *scripts, const struct contest *contest,
                                const struct call *call)
{
    bool has_seen = contest->rival->is_slow;
    for (size_t i = 0; has_seen && i < contest->stakes.count; i++) {
        const struct stake *stake = &contest->stakes.items[i];
        has_seen = !stake_is_changed_at(stake, call) ||
                   contest_has_answer(scripts, contest, stake) ||
                   (stake->rivalry->is_possible && *shown_place(scripts, contest, stake, call));
    }
    for (size_t i = 0; has_seen && i < contest->stakes.count; i++) {
        struct rivalry *rivalry = contest->stakes.items[i].rivalry;
        if (!stake_is_changed_at(&contest->stakes.items[i], call))
            continue;
        stake_side(&contest->stakes.items[i])->was_shown = true;
        rivalry->state = rivalry->state == RIVALRY_OPEN ? RIVALRY_UNSETTLED : rivalry->state;
    }
    return has_seen;
}

void contest_note_values(struct scripts *scripts, const struct contest *contest,
                         const struct call *call)
{
    VEC_EACH (stake, contest->stakes) {
        *shown_place(scripts, contest, stake, call) = scripts;
        const void *key[] = {contest->rival, stake->rivalry->history};
        if (stake_is_changed_at(stake, call))
            *map_place(&scripts->glimpsed, key, sizeof key) = scripts;
    }
}

struct call *contest_next_state(struct scripts *scripts, struct contest *contest)
{
    for (; contest->next_state < contest->lead->states.count; contest->next_state++) {
        struct call *call = contest->lead->states.items[contest->next_state];
        uint64_t key[] = {(uintptr_t)contest,
                          call->is_absent ? 0 : view_at(scripts, contest, call)};
        if (key[1] && !map_get(&scripts->faced, key, sizeof key) &&
            !has_seen_each_value(scripts, contest, call))
            return call;
    }
    return NULL;
}

void contest_note_state(struct scripts *scripts, const struct contest *contest,
                        const struct call *call)
{
    uint64_t key[] = {(uintptr_t)contest, view_at(scripts, contest, call)};
    *map_place(&scripts->faced, key, sizeof key) = scripts;
}
