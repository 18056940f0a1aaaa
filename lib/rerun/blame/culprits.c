#include "rerun/blame/culprits.h"

#include "rerun/blame/companions.h"
#include "rerun/blame/hiding.h"

/*
 * Hide some resources, and see whose result that turns: to a pass, or for a victim that needs a
 * value, to a failure. TURNS lies beside the victims. False if it turns none that is open.
 */
static bool hide(struct settler *settler, struct suspicion *suspicion, const bool *hides,
                 bool *turns)
{
    bool any = false;
    for (bool again = true; again;) {
        struct schedule schedule = {0};
        hiding_append(suspicion, hides, &schedule);
        struct rerun *rerun =
            settler_run(settler, &schedule, 1, suspicion->hangs ? LIMIT_SHORT : LIMIT_SURE);
        bool all = true;
        any = false;
        for (size_t i = 0; i < suspicion->victims.count; i++) {
            const struct victim *victim = &suspicion->victims.items[i];
            enum result result = rerun ? rerun_result(rerun, victim->test) : RESULT_NOT_RUN;
            turns[i] = victim->state == VICTIM_OPEN &&
                       (suspicion_needs_value(suspicion) ? result_is_failure(result)
                                                         : result == RESULT_PASSED);
            any |= turns[i];
            all &= turns[i] || victim->state != VICTIM_OPEN;
        }
        again = rerun && !all && hiding_widen(settler, suspicion, hides, rerun);
        settler_release(settler, rerun);
        schedule_free(&schedule);
    }
    return any;
}

struct search {
    struct settler *settler;
    struct suspicion *suspicion;
    bool *hides;
    bool *turns;
};

static struct search search_begin(struct settler *settler, struct suspicion *suspicion)
{
    return (struct search){settler, suspicion, must_allocate(suspicion->hidden.count, sizeof(bool)),
                           must_allocate(suspicion->victims.count, sizeof(bool))};
}

static void search_end(struct search *search)
{
    free(search->hides);
    free(search->turns);
}

/* Hide the resources from FIRST up to END, or for !INSIDE all the other accused. */
static bool hide_range(struct search *search, size_t first, size_t end, bool inside)
{
    for (size_t i = 0; i < search->suspicion->hidden.count; i++)
        search->hides[i] =
            i >= first && i < end ? inside : !inside && i < search->suspicion->accused_count;
    return hide(search->settler, search->suspicion, search->hides, search->turns);
}

static void mark(struct victim *victim, size_t hidden)
{
    VEC_PUSH(victim->causes, hidden);
    VEC_EACH (culprit, victim->culprits)
        culprit->matters |= culprit->hidden == hidden;
}

static bool has_mark(const struct victim *victim, bool only_new)
{
    VEC_EACH (culprit, victim->culprits) {
        if (culprit->matters && !(only_new && victim_is_known(victim, culprit)))
            return true;
    }
    return false;
}

/* Those without which there is no failure. */
static void find_necessary(struct search *search, size_t first, size_t end)
{
    while (first < end && !companions_is_in_play(search->suspicion, first))
        first++;
    if (first == end || !hide_range(search, first, end, true))
        return;
    size_t middle = first + (end - first) / 2;
    if (middle > first) {
        find_necessary(search, first, middle);
        find_necessary(search, middle, end);
        return;
    }
    for (size_t i = 0; i < search->suspicion->victims.count; i++) {
        if (search->turns[i])
            mark(&search->suspicion->victims.items[i], first);
    }
}

/* Those that cause the failure by themselves, twice over, for the victims in WANTING. */
static void find_sufficient(struct search *search, const bool *wanting, size_t first, size_t end)
{
    struct suspicion *suspicion = search->suspicion;
    size_t middle = first + (end - first) / 2;
    bool *still = must_allocate(suspicion->victims.count, sizeof *still), any = true;
    memcpy(still, wanting, suspicion->victims.count * sizeof *still);
    for (int runs = middle > first ? 1 : 2; runs > 0 && any; runs--) {
        hide_range(search, first, end, false);
        any = false;
        for (size_t i = 0; i < suspicion->victims.count; i++)
            any |= still[i] &= !search->turns[i] && search->settler->stop == RUN_MADE;
    }
    if (any && middle > first) {
        find_sufficient(search, still, first, middle);
        find_sufficient(search, still, middle, end);
    }
    for (size_t i = 0; middle == first && i < suspicion->victims.count; i++) {
        if (still[i])
            mark(&suspicion->victims.items[i], first);
    }
    free(still);
}

/* The same failure in the same state of the same paused test, whoever ran meanwhile. */
static void **explanation_of(struct settler *settler, const struct suspicion *suspicion,
                             const struct victim *victim)
{
    const struct step *step = &suspicion->forced.steps.items[0];
    uint64_t key[] = {(uintptr_t)victim->test, (uintptr_t)suspicion->forced.parties.items[0].test,
                      (uintptr_t)step->resource, step->ordinal, victim->did_damage};
    VEC_EACH (culprit, victim->culprits)
        key[COUNT_OF(key) - 1] +=
            hash_mix((uintptr_t)culprit->verdict, touch_value(culprit->witness.write, false) ^
                                                      touch_value(culprit->witness.other, false));
    return map_place(&settler->explained, key, sizeof key);
}

bool culprits_may_be_new(struct settler *settler, struct suspicion *suspicion)
{
    struct search search = search_begin(settler, suspicion);
    bool has_known = false;
    VEC_EACH (victim, suspicion->victims) {
        if (*explanation_of(settler, suspicion, victim))
            victim->state = VICTIM_DISMISSED;
        VEC_EACH (culprit, victim->culprits) {
            if (victim->state == VICTIM_OPEN && suspicion_knows(suspicion, victim, culprit))
                has_known = search.hides[culprit->hidden] = true;
        }
    }
    if (has_known)
        hide(settler, suspicion, search.hides, search.turns);
    bool *all = companions_complete(suspicion, search.hides);
    VEC_EACH (victim, suspicion->victims) {
        bool is_explained = search.turns[victim - suspicion->victims.items];
        VEC_EACH (culprit, victim->culprits)
            is_explained &= !all[culprit->hidden] || suspicion_knows(suspicion, victim, culprit);
        if (is_explained)
            *explanation_of(settler, suspicion, victim) = settler;
        victim->state = is_explained ? VICTIM_DISMISSED : victim->state;
    }
    free(all);
    search_end(&search);
    return suspicion_is_open(suspicion);
}

/* Dismiss those whose result does not turn with all resources hidden. False if none is left. */
static bool keep_turning(struct search *search)
{
    struct suspicion *suspicion = search->suspicion;
    size_t count = suspicion->victims.count;
    /* A needed value has no other proof, so it must show twice; a pass may be missed by chance. */
    bool needs = suspicion_needs_value(suspicion), any = false;
    bool *kept = must_allocate(count, sizeof *kept), again = true;
    for (int run = 0; run < 2 && again; run++) {
        hide_range(search, 0, suspicion->accused_count, true);
        again = false;
        for (size_t i = 0; i < count; i++) {
            kept[i] = run && needs ? kept[i] && search->turns[i] : kept[i] || search->turns[i];
            again |= suspicion->victims.items[i].state == VICTIM_OPEN && kept[i] == needs;
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct victim *victim = &suspicion->victims.items[i];
        if (!kept[i] && search->settler->stop == RUN_MADE) {
            victim->is_tried_alone_next = victim->state == VICTIM_OPEN && !needs;
            victim->state = VICTIM_DISMISSED;
        }
        any |= kept[i];
    }
    free(kept);
    return any;
}

/* A resource that is only hidden along with another is not shown to matter if that one does. */
static void unmark_implied(struct suspicion *suspicion, struct victim *victim)
{
    VEC_EACH (culprit, victim->culprits) {
        if (!culprit->matters)
            continue;
        bool *along = companions_of(suspicion, culprit->hidden);
        VEC_EACH (cause, victim->causes)
            culprit->is_inseparable |= *cause != culprit->hidden && along[*cause];
        culprit->matters = !culprit->is_inseparable;
        free(along);
    }
}

static void find_among_several(struct search *search)
{
    struct suspicion *suspicion = search->suspicion;
    size_t count = suspicion->accused_count;
    find_necessary(search, 0, count / 2);
    find_necessary(search, count / 2, count);
    bool *wanting = must_allocate(suspicion->victims.count, sizeof *wanting), any = false;
    for (size_t i = 0; i < suspicion->victims.count; i++) {
        const struct victim *victim = &suspicion->victims.items[i];
        any |= wanting[i] = victim->state == VICTIM_OPEN && !has_mark(victim, false);
    }
    if (any) {
        find_sufficient(search, wanting, 0, count / 2);
        find_sufficient(search, wanting, count / 2, count);
    }
    free(wanting);
}

/* A companion may be the cause without being accused, as when a suppression accepts its race. */
static void find_among_unaccused(struct search *search)
{
    const struct suspicion *suspicion = search->suspicion;
    if (suspicion_is_open(suspicion))
        find_necessary(search, suspicion->accused_count, suspicion->hidden.count);
}

/* A failure that no control could be run for neither clears a race nor accuses it. */
static void leave_withheld_open(struct settler *settler, const struct suspicion *suspicion,
                                const struct victim *victim)
{
    bool is_retried = victim->is_tried_alone_next && suspicion->victims.count > 1;
    VEC_EACH (culprit, victim->culprits) {
        const char *test = victim_name(victim);
        const char *resource = culprit->verdict->resource, *reason = NULL;
        if (culprit->is_inseparable)
            reason = arena_format(&settler->arena,
                                  "%s failed in one order, but no control can safely hide %s "
                                  "without another change by the same test",
                                  test, resource);
        else if (suspicion->hidden.items[culprit->hidden].is_withheld && !is_retried)
            reason =
                arena_format(&settler->arena,
                             "%s failed in one order, but no control is safe: hiding the change "
                             "to %s would show a test what no passing run has shown it",
                             test, resource);
        culprit->verdict->unexplained |= reason != NULL;
        if (reason)
            verdict_leave_open(culprit->verdict, culprit->witness, DOUBT_POSSIBLE_READ, reason);
    }
}

/* The trials cannot widen what they hide, so that is done before them. */
static void widen_for_trials(struct search *search)
{
    struct suspicion *suspicion = search->suspicion;
    hide_range(search, 0, 1, true);
    VEC_EACH (victim, suspicion->victims) {
        bool is_shared = suspicion->victims.count > 1 && !hiding_is_full(suspicion);
        if (victim->state != VICTIM_OPEN || search->turns[victim - suspicion->victims.items] ||
            search->settler->stop != RUN_MADE ||
            !(suspicion->hidden.items[0].is_withheld || is_shared))
            continue;
        victim->is_tried_alone_next = true;
        victim->state = VICTIM_DISMISSED;
    }
}

static bool is_childs(const struct culprit *culprit)
{
    return culprit->verdict->race_kind == RACE_INHERIT;
}

/* Whether both VICTIM's own read of the resource and its child's are marked. */
static bool has_both_kinds(const struct victim *victim, size_t hidden)
{
    bool has_kind[2] = {false, false};
    VEC_EACH (culprit, victim->culprits) {
        if (culprit->matters && culprit->hidden == hidden &&
            culprit->witness.other->access->op != OP_WALK)
            has_kind[is_childs(culprit)] = true;
    }
    return has_kind[false] && has_kind[true];
}

/* One more control hides the value from children alone. */
static void tell_kinds_apart(struct search *search, size_t hidden)
{
    struct suspicion *suspicion = search->suspicion;
    bool is_needed = false;
    VEC_EACH (victim, suspicion->victims)
        is_needed |= victim->state == VICTIM_OPEN && has_both_kinds(victim, hidden);
    if (!is_needed)
        return;
    suspicion->hidden.items[hidden].spares_names = true;
    hide_range(search, hidden, hidden + 1, true);
    suspicion->hidden.items[hidden].spares_names = false;
    VEC_EACH (victim, suspicion->victims) {
        if (victim->state != VICTIM_OPEN || !has_both_kinds(victim, hidden))
            continue;
        VEC_EACH (culprit, victim->culprits)
            culprit->matters &=
                culprit->hidden != hidden ||
                is_childs(culprit) == search->turns[victim - suspicion->victims.items];
    }
}

void culprits_mark_all(struct settler *settler, struct suspicion *suspicion)
{
    struct search search = search_begin(settler, suspicion);
    if (!suspicion_needs_value(suspicion) && !hiding_is_full(suspicion))
        hide_range(&search, 0, suspicion->accused_count, true);
    search_end(&search);
    VEC_EACH (victim, suspicion->victims) {
        victim->fails_at_times = true;
        VEC_EACH (culprit, victim->culprits)
            culprit->matters = true;
    }
}

void culprits_find(struct settler *settler, struct suspicion *suspicion)
{
    if (suspicion->is_unhidable) {
        VEC_EACH (victim, suspicion->victims)
            mark(victim, 0);
        return;
    }
    bool has_open = false, is_single = suspicion->accused_count == 1;
    bool *was_open = must_allocate(suspicion->victims.count, sizeof *was_open);
    /* A single resource goes straight to the trials, unless those are likely to be wasted. */
    bool screens = !is_single || suspicion_needs_value(suspicion) || suspicion->seems_futile;
    VEC_EACH (victim, suspicion->victims)
        has_open |= was_open[victim - suspicion->victims.items] = victim->state == VICTIM_OPEN;
    struct search search = search_begin(settler, suspicion);
    if (has_open && screens && keep_turning(&search) && !is_single)
        find_among_several(&search);
    if (has_open && is_single && !suspicion_needs_value(suspicion) && !hiding_is_full(suspicion))
        widen_for_trials(&search);
    find_among_unaccused(&search);
    VEC_EACH (victim, suspicion->victims) {
        if (is_single)
            mark(victim, 0);
    }
    for (size_t i = 0; i < suspicion->accused_count; i++)
        tell_kinds_apart(&search, i);
    search_end(&search);
    VEC_EACH (victim, suspicion->victims) {
        unmark_implied(suspicion, victim);
        if (was_open[victim - suspicion->victims.items])
            leave_withheld_open(settler, suspicion, victim);
        if (victim->state == VICTIM_OPEN && !victim->causes.count && settler->stop == RUN_MADE)
            victim_leave_unexplained(
                victim, arena_format(&settler->arena,
                                     "%s failed in one order, and no control could tell which of "
                                     "its changes matters",
                                     victim_name(victim)));
        if (!has_mark(victim, true) && settler->stop == RUN_MADE)
            victim->state = VICTIM_DISMISSED;
    }
    free(was_open);
}

void culprits_control(const struct suspicion *suspicion, struct schedule *schedule)
{
    if (suspicion_needs_value(suspicion)) {
        schedule_append(schedule, &suspicion->harmless);
        return;
    }
    bool *hides = must_allocate(suspicion->hidden.count, sizeof *hides);
    VEC_EACH (victim, suspicion->victims) {
        VEC_EACH (culprit, victim->culprits)
            hides[culprit->hidden] |= culprit->matters;
    }
    hiding_append(suspicion, hides, schedule);
    free(hides);
}
