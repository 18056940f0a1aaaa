/* Choosing, round by round, where each test is paused next and whom it faces there. */
#include "rerun/orders/exposure.h"
#include "rerun/orders/orders.h"
#include "rerun/orders/overlaps.h"
#include "rerun/orders/screening.h"
#include "rerun/orders/splits.h"

enum {
    GROWTH = 3 /* of the leads in a round; the first few show the locks that the rest take */
};

static bool is_locked(const struct rivalry *rivalry)
{
    return rivalry->status.state == PAIR_GUARDED;
}

static bool side_is_done(const struct side *side)
{
    return side->next == side->needs.count;
}

/* Pass over what other reruns have settled. Returns STAKE's next need, if it is due. */
static struct call *next_need(struct scripts *scripts, struct gates *gates,
                              const struct contest *contest, const struct stake *stake)
{
    struct rivalry *rivalry = stake->rivalry;
    struct side *side = stake_side(stake), *other = &rivalry->sides[1 - stake->side];
    const char *gate = rivalry->state == RIVALRY_OPEN ? gates_between(gates, rivalry) : NULL;
    if (gate) {
        rivalry->state = RIVALRY_APART;
        rivalry->guard = gate;
        rivalry->reason = NULL;
    }
    /* The writer leads first, as that most often settles it. */
    bool is_its_turn = side->has_window || side_is_done(other);
    if (rivalry->state == RIVALRY_OPEN && is_its_turn &&
        (rivalry->status.state == PAIR_RACING || rivalry->is_possible) &&
        contest_has_answer(scripts, contest, stake))
        rivalry->state = RIVALRY_UNSETTLED;
    for (; rivalry->state == RIVALRY_OPEN && !side_is_done(side); side->next++) {
        const struct site *need = &side->needs.items[side->next];
        struct call *call = scripts_call(scripts, need->touch, need->repeat);
        if (call->is_absent && !touch_is_possible(call->touch))
            rivalry->reason = arena_format(&scripts->settler->arena,
                                           "%s did not repeat its access when it was run again",
                                           side->use->test->name);
        if (!call->is_absent &&
            !(is_locked(rivalry) && gates_span(gates, call, rivalry->status.lock)))
            return is_its_turn ? call : NULL;
    }
    if (rivalry->state == RIVALRY_OPEN && side_is_done(other))
        rivalry->state = rivalry->reason ? RIVALRY_UNSETTLED : RIVALRY_APART;
    return NULL;
}

struct wish {
    struct contest *contest;
    struct call *call;
    bool expects_block;
    const struct lock *lock; /* if only the length of its holds is in question */
};

static struct wish wish_of(struct scripts *scripts, struct gates *gates, struct contest *contest)
{
    struct wish wish = {.contest = contest};
    bool all_are_locked = true;
    VEC_EACH (stake, contest->stakes) {
        struct call *call = next_need(scripts, gates, contest, stake);
        if (!call)
            continue;
        all_are_locked &=
            is_locked(stake->rivalry) && (!wish.lock || wish.lock == stake->rivalry->status.lock);
        wish.lock = stake->rivalry->status.lock;
        wish.expects_block |= wish.lock || contest->was_blocked || stake->rivalry->guard;
        if (!wish.call || call_precedes(call, wish.call))
            wish.call = call;
    }
    wish.lock = all_are_locked && !contest->lead->was_probed ? wish.lock : NULL;
    struct call *state = contest_next_state(scripts, contest);
    return state ? (struct wish){.contest = contest, .call = state} : wish;
}

typedef VEC(struct wish) wish_list;

/* One rival is enough to show how long a known lock is held. Leads take turns among them. */
static void keep_one_probe(wish_list *wishes, const struct lock *lock, size_t turn)
{
    size_t probes = 0, kept = 0;
    VEC_EACH (wish, *wishes)
        probes += wish->lock == lock;
    size_t chosen = probes ? turn % probes : 0;
    VEC_EACH (wish, *wishes) {
        if (wish->lock == lock && chosen--)
            continue;
        wishes->items[kept] = *wish;
        wishes->items[kept++].lock = wish->lock == lock ? NULL : wish->lock;
    }
    wishes->count = kept;
}

/* One writer's turn with a slow reader may fail a test, and so spare the other writers theirs. */
static bool claim_slow_readers(const wish_list *wishes, struct map *claimed)
{
    for (int claims = 0; claims < 2; claims++) {
        VEC_EACH (wish, *wishes) {
            const struct contest *contest = wish->contest;
            if (!contest->rival->may_be_slow || wish->expects_block)
                continue;
            VEC_EACH (stake, contest->stakes) {
                const void *key[] = {contest->rival, stake->rivalry->history};
                if (claims)
                    *map_place(claimed, key, sizeof key) = claimed;
                else if (!stake->rivalry->is_possible && map_get(claimed, key, sizeof key))
                    return false;
            }
        }
    }
    return true;
}

/* False if LEAD has nothing left to try. */
static bool plan_lead(struct scripts *scripts, struct gates *gates, struct script *lead,
                      size_t turn, struct map *claimed, exposure_list *exposures)
{
    wish_list wishes = {0};
    struct call *earliest = NULL;
    size_t writers_done = 0;
    VEC_EACH (contest, lead->contests) {
        if ((*contest)->rival->awaits_screening)
            continue;
        struct wish wish = wish_of(scripts, gates, *contest);
        writers_done += !wish.call && (*contest)->rival->writes && (*contest)->was_tried;
        if (!wish.call)
            continue;
        VEC_PUSH(wishes, wish);
        if (wish.expects_block && !(*contest)->attempts &&
            (!earliest || call_precedes(wish.call, earliest)))
            earliest = wish.call;
    }
    bool has_work = wishes.count;
    if (!claim_slow_readers(&wishes, claimed))
        wishes.count = 0;
    for (size_t i = 0; i < wishes.count; i++) {
        if (!wishes.items[i].lock)
            continue;
        lead->was_probed = true;
        keep_one_probe(&wishes, wishes.items[i].lock, turn);
        i = (size_t)-1;
    }
    size_t first = exposures->count, most = 1 + GROWTH * writers_done;
    VEC_EACH (wish, wishes) {
        /* The first few that need a rerun each may make the rest needless. */
        bool is_costly = !wish->expects_block && wish->contest->rival->writes;
        if (is_costly && !most)
            continue;
        most -= is_costly;
        wish->contest->was_tried = true;
        /* Those that will be shut out are so from the earliest call on. */
        bool waits = wish->expects_block && !wish->contest->attempts;
        struct exposure wanted = {.scripts = scripts,
                                  .gates = gates,
                                  .lead = lead,
                                  .call = waits ? earliest : wish->call,
                                  .expects_block = wish->expects_block};
        exposures_add(exposures, first, wanted, wish->contest, wanted.call == wish->call);
    }
    VEC_FREE(wishes);
    return has_work;
}

static void leave_states_open(struct scripts *scripts, struct contest *contest)
{
    struct settler *settler = scripts->settler;
    contest->next_state = 0;
    bool is_cut_short = settler->stop != RUN_MADE && contest_next_state(scripts, contest);
    VEC_EACH (stake, contest->stakes) {
        struct rivalry *rivalry = stake->rivalry;
        if (rivalry->state != RIVALRY_MET || rivalry->is_unlikely || !stake_side(stake)->has_window)
            continue;
        if (is_cut_short)
            settler_leave_untried(settler, rivalry->verdict, rivalry->witness,
                                  rivalry->status.doubt);
        else if (contest->lead->has_more_states)
            verdict_leave_open(rivalry->verdict, rivalry->witness, rivalry->status.doubt,
                               "a writer passes through too many states to try them all");
    }
}

static void run_rounds(struct scripts *scripts, struct gates *gates, struct splits *splits)
{
    struct settler *settler = scripts->settler;
    bool has_work = true;
    for (size_t most = 1; has_work; most = most < scripts->all.count ? most * GROWTH : most) {
        exposure_list exposures = {0};
        struct map claimed = {0};
        size_t leads = 0;
        bool can_run = settler->stop == RUN_MADE;
        for (size_t i = 0; i < scripts->all.count && (leads < most || !can_run); i++)
            leads += plan_lead(scripts, gates, scripts->all.items[i], i, &claimed, &exposures);
        map_free(&claimed);
        exposures_run(settler, &exposures);
        gates_survey(gates);
        splits_run_between_writers(splits);
        has_work = leads && can_run;
    }
}

void settle_rivalries(struct settler *settler)
{
    rivalry_list rivalries = rivalries_find(settler);
    struct scripts scripts;
    scripts_build(&scripts, settler, &rivalries);
    struct gates *gates = gates_new(&scripts);
    struct splits *splits = splits_new(&scripts);
    screening_choose(&scripts);
    run_rounds(&scripts, gates, splits);
    if (screening_run(&scripts))
        run_rounds(&scripts, gates, splits);
    splits_run_rest(splits);
    overlaps_run(&scripts);
    VEC_EACH (script, scripts.all) {
        VEC_EACH (contest, (*script)->contests)
            leave_states_open(&scripts, *contest);
    }
    rivalries_conclude(settler, &rivalries);
    splits_free(splits);
    gates_free(gates);
    scripts_free(&scripts);
    rivalries_free(&rivalries);
}
