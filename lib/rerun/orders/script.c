#include "rerun/orders/script.h"

enum {
    MOST_STATES = 512,
    MOST_MISSES = 3
};

struct call *scripts_call(struct scripts *scripts, const struct touch *touch)
{
    struct settler *settler = scripts->settler;
    void **place = map_place(&scripts->calls, &touch->access, sizeof(struct access *));
    if (!*place) {
        struct call call = {
            .touch = touch,
            .step = step_after(settler->races->locksets, touch->access, touch->name, false),
            .signature = access_signature(touch->access)};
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
        VEC_PUSH(script->states, scripts_call(scripts, write));
        VEC_LAST(script->states)->changes = changes;
    }
    VEC_SORT(script->states, compare_states);
    script->has_worker = is_on_own_thread && writes.count;
    map_free(&seen);
    VEC_FREE(writes);
}

struct script *scripts_of(struct scripts *scripts, const struct party *test)
{
    void **place = map_place(&scripts->by_test, &test, sizeof(struct party *));
    if (!*place) {
        *place = arena_copy(&scripts->settler->arena, &(struct script){.test = test}, 1,
                            sizeof(struct script));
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

void scripts_build(struct scripts *scripts, struct settler *settler, const rivalry_list *rivalries)
{
    *scripts = (struct scripts){.settler = settler};
    struct map contests = {0}, with_worker = {0};
    VEC_EACH (each, *rivalries) {
        struct rivalry *rivalry = *each;
        struct script *ends[] = {scripts_of(scripts, rivalry->sides[0].use->test),
                                 scripts_of(scripts, rivalry->sides[1].use->test)};
        for (int side = 0; side < 2; side++) {
            struct script *lead = ends[side];
            struct contest fresh = {.lead = lead, .rival = ends[1 - side]};
            lead->is_racing |= rivalry->status.state == PAIR_RACING;
            if (rivalry->witness.other->doubt == DOUBT_WORKER)
                *map_place(&with_worker, &lead, sizeof(struct script *)) = lead;
            if (!rivalry->sides[side].needs.count && !rivalry->sides[side].has_window)
                continue;
            void **place = map_place(&contests, (void *[]){lead, fresh.rival}, 2 * sizeof(void *));
            if (!*place) {
                *place = arena_copy(&settler->arena, &fresh, 1, sizeof fresh);
                VEC_PUSH(lead->contests, *place);
            }
            VEC_PUSH(((struct contest *)*place)->stakes, (struct stake){rivalry, side});
        }
    }
    VEC_EACH (script, scripts->all) {
        (*script)->has_worker &= map_get(&with_worker, script, sizeof(struct script *)) != NULL;
        VEC_SORT((*script)->contests, compare_contests);
    }
    VEC_SORT(scripts->all, compare_scripts);
    map_free(&contests);
    map_free(&with_worker);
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
    map_free(&scripts->faced);
}

uint32_t script_enter(const struct script *script, struct schedule *schedule)
{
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
                   (*access)->kind == ACCESS_KIND_WRITE &&
                   access_signature(*access) == call->signature;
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
    if (point && access_signature(point) == call->signature)
        return true;
    const struct party *party = outcome->party;
    const struct party *test = party && !party->is_test ? party->head->test : party;
    const struct access *own = test ? find_call(call, test) : NULL;
    /* The same step by another way, such as a removal where a leftover was put back. */
    if (point && !own && !(traits_of_access(locksets_traits(rerun->locksets), point) & TRAIT_ONCE))
        return true;
    if (own)
        call->step.ordinal = step_after(NULL, own, call->step.resource, !party->is_test).ordinal;
    call->is_absent = ++call->misses == MOST_MISSES || (!own && was_alone);
    return false;
}

bool stake_is_changed_at(const struct stake *stake, const struct call *call)
{
    const struct side *side = stake_side(stake);
    return side->has_window &&
           use_value_after(side->use, call->touch->access->seq) != stake->rivalry->history->resting;
}

/* What CONTEST's rival can see of the state at CALL, unless all of that is shut off from it. */
static uint64_t view_at(const struct contest *contest, const struct call *call)
{
    uint64_t view = 0;
    bool is_worth_it = false;
    VEC_EACH (stake, contest->stakes) {
        const struct rivalry *rivalry = stake->rivalry;
        if (!stake_is_changed_at(stake, call))
            continue;
        view += part_of_view(rivalry->history,
                             use_value_after(stake_side(stake)->use, call->touch->access->seq));
        /* Once a race fails a test, only tests that just read are still worth listing. */
        bool is_answered =
            verdict_blames(rivalry->verdict, contest->rival->test->name) ||
            (rivalry->verdict->failures.count && rivalry->sides[1 - stake->side].use->writes);
        is_worth_it |=
            !is_answered &&
            (rivalry->state == RIVALRY_MET ||
             (rivalry->state == RIVALRY_OPEN && !rivalry->status.lock && !contest->was_blocked));
    }
    return is_worth_it ? view : 0;
}

struct call *contest_next_state(struct scripts *scripts, struct contest *contest)
{
    for (; contest->next_state < contest->lead->states.count; contest->next_state++) {
        struct call *call = contest->lead->states.items[contest->next_state];
        uint64_t key[] = {(uintptr_t)contest, call->is_absent ? 0 : view_at(contest, call)};
        if (key[1] && !map_get(&scripts->faced, key, sizeof key))
            return call;
    }
    return NULL;
}

void contest_note_state(struct scripts *scripts, const struct contest *contest,
                        const struct call *call)
{
    uint64_t key[] = {(uintptr_t)contest, view_at(contest, call)};
    *map_place(&scripts->faced, key, sizeof key) = scripts;
}
