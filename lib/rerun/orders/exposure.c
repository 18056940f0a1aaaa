#include "rerun/orders/exposure.h"

#include "rerun/blame/blame.h"
#include "rerun/guard_name.h"
#include "rerun/orders/meeting.h"

enum {
    EXPOSURES_LOOKED_BACK = 12,
    MOST_ATTEMPTS = 3,
    LONGER_PATIENCE = 3,
    USED = 1,
    WRITTEN = 2
};

/* Rivals that are free to run must not disturb one another. */
static bool admits(const struct exposure *exposure, const struct exposure *wanted,
                   const struct contest *contest)
{
    if (exposure->is_closed || exposure->call != wanted->call ||
        exposure->expects_block != wanted->expects_block || exposure->contests.count == MOST_RIVALS)
        return false;
    VEC_EACH (use, *settler_uses(exposure->scripts->settler, contest->rival->test)) {
        uintptr_t usage = (uintptr_t)map_get(&exposure->usage, &(*use)->history, sizeof(void *));
        if (!exposure->expects_block && usage & ((*use)->writes ? USED : WRITTEN))
            return false;
    }
    return true;
}

void exposures_add(exposure_list *exposures, size_t first, struct exposure wanted,
                   struct contest *contest, bool asked_for_call)
{
    struct exposure *exposure = NULL;
    wanted.is_closed = contest->attempts > 1;
    for (size_t i = exposures->count; !exposure && !wanted.is_closed && i > first &&
                                      exposures->count - i < EXPOSURES_LOOKED_BACK;
         i--)
        exposure =
            admits(exposures->items[i - 1], &wanted, contest) ? exposures->items[i - 1] : NULL;
    if (!exposure) {
        exposure = must_allocate(1, sizeof *exposure);
        *exposure = wanted;
        VEC_PUSH(*exposures, exposure);
    }
    VEC_PUSH(exposure->contests, contest);
    VEC_PUSH(exposure->asked_for_call, asked_for_call);
    VEC_EACH (use, *settler_uses(exposure->scripts->settler, contest->rival->test)) {
        void **usage = map_place(&exposure->usage, &(*use)->history, sizeof(void *));
        *usage = (void *)((uintptr_t)*usage | USED | ((*use)->writes ? WRITTEN : 0));
    }
}

/* One rival's part in one rerun. */
struct facing {
    const struct exposure *exposure;
    struct contest *contest;
    const struct rerun *rerun;
    const struct outcome *lead;
    const struct outcome *rival;
    bool was_shut_out; /* it waited until the lead woke it */
    bool ran_in_pause; /* from start to end */
};

/* The needs of STAKE that the lead passed while the rival was shut out. */
static void cover(const struct facing *facing, const struct stake *stake)
{
    struct side *side = stake_side(stake);
    const struct use *use = rerun_use(facing->rerun, facing->lead, stake->rivalry->history->name);
    const struct record_scheduler *wake = facing->rival->waking.wake;
    const struct call *call = facing->exposure->call;
    const struct site *need =
        side->next < side->needs.count ? &side->needs.items[side->next] : NULL;
    if (!need ||
        call_precedes(scripts_call(facing->exposure->scripts, need->touch, need->repeat), call))
        return;
    uint32_t passed = 0;
    bool is_done = use;
    for (size_t i = 0; use && i < use->touches.count; i++) {
        const struct touch *touch = use->touches.items[i];
        is_done &= !touch_is_own(touch) || touch->access->seq < wake->head.seq;
        passed += is_done && touch_is_own(touch) ? touch->access->calls : 0;
    }
    side->next += stake_is_due_at(stake, call);
    while (side->next < side->needs.count &&
           (is_done || side->needs.items[side->next].position < passed))
        side->next++;
    if (!stake->rivalry->guard)
        stake->rivalry->guard =
            arena_text(&facing->exposure->scripts->settler->arena,
                       guard_name(facing->rerun, wake, facing->lead->pause.point));
}

/* A record that may cycle out does not count its repeats, so a rerun can show more calls. */
static uint32_t uncounted_calls(const struct facing *facing, const struct stake *stake)
{
    uint32_t recorded = use_own_calls(stake_side(stake)->use);
    uint32_t seen =
        use_own_calls(rerun_use(facing->rerun, facing->lead, stake->rivalry->history->name));
    return seen > recorded ? seen - recorded : 0;
}

/* A loop's like reads share one record, so the trace cannot tell in which turn an unlike one fell.
 * The pause that was meant for a turn without a lock may then have come in one that holds it. */
static bool may_be_wrong_turn(const struct facing *facing, const struct stake *stake)
{
    struct locksets *locksets = facing->exposure->scripts->settler->races->locksets;
    const struct access *meant = facing->exposure->call->touch->access;
    bool lacks_calls = uncounted_calls(facing, stake) > 0;
    VEC_EACH (touch, stake_side(stake)->use->touches) {
        const struct access *earlier = (*touch)->access;
        if (earlier->seq < meant->seq && (earlier->calls > 1 || lacks_calls) &&
            lockset_of(locksets, earlier)->count > lockset_of(locksets, meant)->count)
            return true;
    }
    return false;
}

static void give_up(const struct facing *facing, const struct stake *stake, const char *format)
{
    struct rivalry *rivalry = stake->rivalry;
    stake_side(stake)->next += stake_is_due_at(stake, facing->exposure->call);
    rivalry->doubt = facing->contest->times_stuck > 1 ? DOUBT_SPIN : DOUBT_NONE;
    rivalry->reason =
        arena_format(&facing->exposure->scripts->settler->arena, "%s %s %s was paused",
                     facing->contest->rival->test->name, format, facing->contest->lead->test->name);
}

/* Whether the exposure was about STAKE. */
static bool is_tested(const struct facing *facing, const struct stake *stake)
{
    return stake_is_changed_at(stake, facing->exposure->call) ||
           stake_is_due_at(stake, facing->exposure->call);
}

/* The rival ran freely, and did not get at the resource. */
static void note_absence(const struct facing *facing, const struct stake *stake)
{
    struct rivalry *rivalry = stake->rivalry;
    if (rivalry->state != RIVALRY_OPEN || !is_tested(facing, stake))
        return;
    if (rivalry->is_possible) {
        rivalry->state = RIVALRY_ABSENT;
        rivalry->verdict->orders_tried++;
    } else
        give_up(facing, stake,
                facing->rival->result == RESULT_PASSED ? "did not repeat its access while"
                                                       : "failed before its access while");
}

static bool was_stuck(const struct facing *facing)
{
    VEC_EACH (stake, facing->contest->stakes) {
        const struct use *use =
            rerun_use(facing->rerun, facing->rival, stake->rivalry->history->name);
        for (size_t i = 0; use && i < use->touches.count; i++) {
            if (rerun_was_stuck(facing->rerun, &facing->lead->pause, use->touches.items[i]->access))
                return true;
        }
    }
    return false;
}

static void note_no_answer(const struct facing *facing)
{
    struct contest *contest = facing->contest;
    contest->times_stuck += was_stuck(facing);
    if (++contest->attempts < MOST_ATTEMPTS && contest->times_stuck < 2)
        return;
    contest_note_state(facing->exposure->scripts, contest, facing->exposure->call);
    VEC_EACH (stake, contest->stakes) {
        if (stake->rivalry->state > RIVALRY_MET || !is_tested(facing, stake))
            continue;
        give_up(facing, stake,
                contest->times_stuck > 1
                    ? "spun, and made no progress, for as long as"
                    : "did not get to its access, for no reason that shows, while");
    }
    contest->attempts = 0;
}

static void conclude_contest(const struct experiment *experiment, struct facing *facing,
                             bool asked_for_call, struct suspicion **suspicion)
{
    const struct exposure *exposure = facing->exposure;
    struct settler *settler = exposure->scripts->settler;
    struct contest *contest = facing->contest;
    const struct waking *waking = &facing->rival->waking;
    bool is_only_rival = exposure->contests.count == 1;
    /* In a process that hung or crashed, nothing shows which of several rivals it was. */
    bool is_unclear = facing->rival->result == RESULT_POISONED ||
                      facing->rival->result == RESULT_NOT_RUN ||
                      (!is_only_rival && facing->rival->result == RESULT_UNENDED);
    facing->was_shut_out = waking->lead == facing->lead && (waking->is_same_gate || is_only_rival);
    facing->ran_in_pause = outcome_ran_in_pause(facing->rival, facing->lead);
    bool has_met = false;
    if (facing->ran_in_pause)
        scripts_reveal(exposure->scripts, facing->rerun, facing->rival);
    VEC_EACH (stake, contest->stakes) {
        struct rivalry *rivalry = stake->rivalry;
        const struct outcome *outcomes[2];
        outcomes[stake->side] = facing->lead;
        outcomes[1 - stake->side] = facing->rival;
        bool had_met = rivalry->state == RIVALRY_MET;
        struct meeting meeting =
            meeting_observe(rivalry, facing->rerun, outcomes, &experiment->schedule);
        has_met |= meeting.kind > MEETING_LEFTOVER;
        if (!had_met && rivalry->state == RIVALRY_MET) {
            contest->next_state = 0;
            stake_side(stake)->exposed =
                (struct site){.touch = exposure->call->touch, .repeat = exposure->call->repeat};
        }
        if (!is_unclear && result_is_failure(facing->rival->result))
            meeting_accuse(settler, suspicion, &experiment->schedule, facing->rerun, rivalry,
                           meeting, 1 - stake->side);
        if (facing->lead->result == RESULT_FAILED ||
            (facing->lead->result == RESULT_UNENDED && facing->rival->result != RESULT_UNENDED))
            meeting_accuse(settler, suspicion, &experiment->schedule, facing->rerun, rivalry,
                           meeting, stake->side);
        if (meeting.kind > MEETING_LEFTOVER || is_unclear)
            continue;
        if (facing->was_shut_out && rivalry->state == RIVALRY_OPEN &&
            (facing->lead->left_gate_open || may_be_wrong_turn(facing, stake)))
            rivalry_try_every_turn(settler, rivalry, stake->side, uncounted_calls(facing, stake));
        if (facing->was_shut_out)
            cover(facing, stake);
        else if (facing->ran_in_pause)
            note_absence(facing, stake);
    }
    contest->was_blocked |= facing->was_shut_out;
    if (facing->ran_in_pause && !is_unclear) {
        struct script *rival = contest->rival;
        rival->is_slow = rival->passed_screening ||
                         (rival->may_be_slow &&
                          outcome_time_in_pause(facing->rival, facing->lead) > SLOW_NANOSECONDS);
        contest_note_values(exposure->scripts, contest, exposure->call);
    }
    bool is_answered = facing->was_shut_out || facing->ran_in_pause ||
                       (has_met && (!facing->rerun->gave_up || contest->attempts));
    if (is_answered && !is_unclear) {
        contest->attempts = 0;
        contest_note_state(exposure->scripts, contest, exposure->call);
    } else if (asked_for_call) {
        contest->attempts += is_unclear && !contest->attempts;
        note_no_answer(facing);
    }
    if (facing->was_shut_out && !is_unclear)
        gates_note_block(exposure->gates, contest->lead, exposure->call, facing->rerun,
                         facing->lead, waking);
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)settler;
    struct exposure *exposure = experiment->context;
    if (!call_check(exposure->call, rerun, &outcomes[0], experiment->is_alone))
        return;
    struct suspicion *suspicion = NULL;
    for (size_t i = 0; i < exposure->contests.count; i++) {
        struct facing facing = {.exposure = exposure,
                                .contest = exposure->contests.items[i],
                                .rerun = rerun,
                                .lead = &outcomes[0],
                                .rival = &outcomes[i + 1]};
        conclude_contest(experiment, &facing, exposure->asked_for_call.items[i], &suspicion);
    }
}

void exposure_note_pass(struct scripts *scripts, struct contest *contest, struct call *call,
                        const struct experiment *experiment, const struct rerun *rerun,
                        const struct outcome *lead, const struct outcome *rival)
{
    struct exposure exposure = {.scripts = scripts, .lead = contest->lead, .call = call};
    struct facing facing = {&exposure, contest, rerun, lead, rival, false, true};
    conclude_contest(experiment, &facing, true, &(struct suspicion *){NULL});
}

static struct experiment experiment_of(struct settler *settler, struct exposure *exposure)
{
    const struct touch *touch = exposure->call->touch;
    struct experiment experiment = {.resource = touch->name,
                                    .is_alone = exposure->call->misses > 0,
                                    .is_tidy = exposure->expects_block,
                                    .conclude = conclude,
                                    .context = exposure};
    struct schedule *schedule = &experiment.schedule;
    uint32_t lead = script_enter(exposure->lead, exposure->call, schedule), rivals = NEW_GROUP;
    unsigned attempts = 0;
    VEC_EACH (contest, exposure->contests) {
        rivals = schedule_add_party(schedule, rivals, (*contest)->rival->test);
        attempts = (*contest)->attempts > attempts ? (*contest)->attempts : attempts;
    }
    schedule_add_step(schedule, lead, exposure->call->step);
    schedule_run_to_end(schedule, rivals);
    schedule_run_to_end(schedule, lead);
    /* serial_test's waits have a time limit, and so look like sleep. */
    schedule->flags = exposure->expects_block && !attempts ? 0 : PLAN_PATIENT;
    experiment.patience = attempts ? LONGER_PATIENCE : 1;
    experiment.description = DESCRIBE_ORDER(
        settler, "%s paused after it %s %s, while %s ran", exposure->lead->test->name,
        touch_changes(touch) ? "wrote" : "read", touch->name,
        exposure->contests.count == 1 ? exposure->contests.items[0]->rival->test->name
                                      : "its rivals");
    return experiment;
}

void exposures_run(struct settler *settler, exposure_list *exposures)
{
    experiment_list experiments = {0};
    VEC_EACH (exposure, *exposures)
        VEC_PUSH(experiments, experiment_of(settler, *exposure));
    experiments_run_and_blame(settler, &experiments);
    VEC_EACH (exposure, *exposures) {
        VEC_FREE((*exposure)->contests);
        VEC_FREE((*exposure)->asked_for_call);
        map_free(&(*exposure)->usage);
        free(*exposure);
    }
    VEC_FREE(*exposures);
}
