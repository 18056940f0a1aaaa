#include "rerun/search/judge.h"

#include "analysis/locks/owner.h"
#include "analysis/races/leak.h"
#include "rerun/blame/needs.h"
#include "rerun/blame/suspicion.h"
#include "rerun/probes/lock_span.h"

enum {
    MOST_ATTEMPTS = 4, /* shared; alone; then twice with more patience */
    TIMES_STUCK_TO_SPIN = 2
};

/* One order's part of a rerun. */
struct review {
    struct judge *judge;
    struct scripts *scripts;
    const struct order *order;
    const struct experiment *experiment;
    const struct rerun *rerun;
    const struct outcome *outcomes;
    size_t party_count;
    struct map by_script; /* outcomes */
    struct map counted;   /* the verdicts that have counted this order */
    struct suspicion *suspicion;
    bool has_outsider; /* an earlier order in the process has left a change */
    bool has_new_wait;
};

void judge_free(struct judge *judge)
{
    VEC_FREE(judge->holders);
    trails_free(&judge->trails);
}

void judge_locks(struct judge *judge, const struct rerun *rerun)
{
    if (judge->rerun == rerun->number)
        return;
    judge->rerun = rerun->number;
    trails_free(&judge->trails);
    trails_read(&judge->trails, judge->ledger->scripts, rerun);
    lock_span_learn(judge->ledger->scripts, rerun, &judge->trails);
}

static const struct outcome *outcome_of(const struct review *review, const struct script *script)
{
    return map_get_of(&review->by_script, script);
}

static const struct trail *trail_of(const struct review *review, const struct outcome *outcome)
{
    return trails_of(&review->judge->trails, scripts_of(review->scripts, outcome_test(outcome)));
}

/* Whether OUTCOME's result is its own. A process that hangs or dies takes all its tests along. */
static bool is_telling(const struct review *review, const struct outcome *outcome)
{
    if (outcome->result != RESULT_UNENDED)
        return outcome->result == RESULT_PASSED || outcome->result == RESULT_FAILED;
    return review->order->goals.count == 1 &&
           (outcome == review->outcomes || review->outcomes->result != RESULT_UNENDED);
}

/* ---- Meetings ---- */

/* A leftover is a leak also when its writer has let go of its lock, but has yet to end. */
static enum race_kind kind_of(const struct review *review, const struct sighted *sighted)
{
    struct meeting meeting = sighted->meeting;
    const struct outcome *writer = outcome_of(review, meeting.write->script);
    const struct trail *trail = trails_of(&review->judge->trails, meeting.write->script);
    const struct access *access = sighted->touch->access;
    meeting.writer_has_ended |= !pause_holds(&writer->pause, access) &&
                                VEC_LAST(trail->footprints).access->seq < access->seq;
    return meeting_kind(&meeting);
}

/* Whether it shows that the reader depends on the value. */
static bool is_sure(const struct review *review, const struct sighted *sighted, enum race_kind kind)
{
    struct witness witness = meeting_witness(&sighted->meeting);
    const struct outcome *reader = outcome_of(review, sighted->meeting.call->script);
    const struct access *access = sighted->touch->access;
    /* A test that is held back has not ended, but a worker that it started may serve another. */
    bool may_be_for_another =
        access->kind != ACCESS_KIND_WRITE && reader->pause.point && owners_may_serve_others(access);
    if (touch_is_possible(sighted->touch) || touch_is_possible(witness.other) || may_be_for_another)
        return false;
    const struct use *uses[] = {
        rerun_use(review->rerun, reader, witness.other->name),
        settler_use(review->scripts->settler, witness.other->test, witness.other->name)};
    for (size_t i = 0; kind == RACE_LEAK && i < COUNT_OF(uses); i++) {
        if (uses[i] &&
            (!uses[i]->dependence || leak_doubt(i ? witness.write : sighted->write, uses[i])))
            return false;
    }
    return true;
}

static void confirm(struct review *review, const struct meeting *meeting, enum race_kind kind,
                    bool is_sure)
{
    struct verdict *verdict = meeting_verdict(review->scripts, meeting, kind);
    struct witness witness = meeting_witness(meeting);
    struct entry *pair = ledger_pair(review->judge->ledger, meeting);
    verdict->orders_tried += set_add(&review->counted, verdict);
    verdict->met_possibly |= !is_sure && !witness.other->is_unlikely;
    if (is_sure && (!pair->has_met || !verdict->met))
        verdict_note_meeting(verdict, witness, &review->experiment->schedule);
    meeting->call->script->interferes = meeting->write->script->interferes = true;
    *pair = (struct entry){.is_closed = true, .has_met = true};
}

static void take_meeting(struct review *review, const struct sighted *sighted)
{
    const struct meeting *meeting = &sighted->meeting;
    enum race_kind kind = kind_of(review, sighted);
    if (kind == RACE_LEAK && meeting->call->writes) {
        ledger_pair(review->judge->ledger, meeting)->is_closed = true;
        return;
    }
    confirm(review, meeting, kind, is_sure(review, sighted, kind));
    if (!meeting->call->writes)
        ledger_note_read(review->judge->ledger, meeting);
}

static void take_trail(struct review *review, const struct outcome *outcome)
{
    const struct trail *trail = trail_of(review, outcome);
    if (!trail || !is_telling(review, outcome))
        return;
    VEC_EACH (sighted, trail->meetings)
        take_meeting(review, sighted);
    const struct view *planned = review->order->goals.items[0].view;
    for (size_t i = 0; !planned->is_later && i < trail->views.count; i++) {
        struct entry *entry =
            ledger_view(review->judge->ledger, trail->script, trail->views.items[i]);
        *entry = (struct entry){.is_closed = true, .has_met = true};
    }
    /* What a failing test goes on to do is no other test's fault. */
    bool is_by_itself = !planned->meeting_count && !trail->meetings.count;
    if (outcome->result == RESULT_PASSED)
        trail_extend_script(review->scripts, trail, is_by_itself && trail->script->is_unusual);
    trail->script->is_cut |= trail->is_inexact;
}

/* ---- Failures ---- */

static void accuse(struct review *review, const struct script *victim,
                   const struct meeting *meeting, enum race_kind kind, uint32_t met_write)
{
    struct settler *settler = review->scripts->settler;
    struct verdict *verdict = meeting_verdict(review->scripts, meeting, kind);
    const struct view *view = review->order->goals.items[0].view;
    if (!settler_wants_history(settler, scripts_history(review->scripts, meeting->resource)))
        return;
    ledger_charge(review->judge->ledger, review->order->round, victim, verdict, meeting->resource);
    if (!review->suspicion) {
        review->suspicion = suspicion_new(settler, &review->experiment->schedule, review->rerun);
        review->judge->ledger->failures++;
        review->suspicion->seeks_new_races = true;
        review->suspicion->is_deep = view->depth > 1 && !view->ends_at_meeting;
    }
    /* As in the ledger, only tests that just read are listed beside a first victim. */
    review->suspicion->seeks_new_races &=
        view->depth > 1 || victim->usage[meeting->resource] & USAGE_WRITES;
    suspicion_accuse(review->suspicion, victim->test->name, verdict, meeting_witness(meeting),
                     prior_of_write(settler, review->rerun, verdict->resource, met_write));
}

/* TRAIL's reads of WRITER's changes, or for NULL of anyone's, where its test has all of USAGE.
 * False if there are none. */
static bool accuse_reads(struct review *review, const struct script *victim,
                         const struct trail *trail, const struct script *writer, unsigned usage)
{
    struct map accused = {0};
    for (size_t i = 0; trail && i < trail->meetings.count; i++) {
        const struct sighted *sighted = &trail->meetings.items[i];
        const struct meeting *meeting = &sighted->meeting;
        if (meeting->call->writes || (writer && meeting->write->script != writer) ||
            usage & ~(unsigned)trail->script->usage[meeting->resource])
            continue;
        uint32_t key[] = {meeting->resource, kind_of(review, sighted)};
        if (set_add_key(&accused, key, sizeof key))
            accuse(review, victim, meeting, (enum race_kind)key[1], sighted->write->access->seq);
    }
    bool has_any = accused.count;
    map_free(&accused);
    return has_any;
}

/* The reads that steered a writer whose value VICTIM has met. */
static void accuse_steering(struct review *review, const struct script *victim,
                            const struct trail *trail, struct map *seen)
{
    VEC_EACH (met, trail->meetings) {
        const struct trail *writers = trails_of(&review->judge->trails, met->meeting.write->script);
        if (!met->meeting.call->writes && set_add(seen, writers) &&
            accuse_reads(review, victim, writers, NULL, USAGE_STEERED))
            accuse_steering(review, victim, writers, seen);
    }
}

static void take_failure(struct review *review, size_t party)
{
    const struct outcome *outcome = &review->outcomes[party];
    const struct script *victim = scripts_of(review->scripts, outcome_test(outcome));
    const struct view *view =
        party < review->order->goals.count ? review->order->goals.items[party].view : NULL;
    if (!victim)
        return;
    if (accuse_reads(review, victim, trail_of(review, outcome), NULL, 0)) {
        struct map seen = {0};
        accuse_steering(review, victim, trail_of(review, outcome), &seen);
        map_free(&seen);
        return;
    }
    if (view && !view->meeting_count) {
        need_list needs = needs_of(review->scripts->settler, victim->test);
        needs_accuse(review->scripts->settler, review->rerun, &needs);
    }
    /* Nothing shows whom a shared thread was reading for. */
    for (size_t i = 0; view && i < view->meeting_count; i++) {
        const struct meeting *meeting = &view->meetings[i];
        if (meeting_witness(meeting).other->doubt == DOUBT_WORKER)
            accuse(review, victim, meeting, meeting_kind(meeting), NO_WRITE);
    }
    /* Another test may have harmed it, by what that did with its value. */
    for (size_t i = 0; i < review->party_count; i++)
        accuse_reads(review, victim, trail_of(review, &review->outcomes[i]), victim, 0);
}

/* ---- Views that were planned, and not seen ---- */

static void give_up(struct review *review, struct goal goal, const struct script *test,
                    const char *what)
{
    goal.entry->is_closed = true;
    goal.entry->reason =
        arena_format(&review->judge->ledger->arena, "%s %s", test->test->name, what);
}

static bool was_stuck(const struct review *review)
{
    for (size_t held = 0; held < review->party_count; held++) {
        for (size_t i = 0; i < review->party_count; i++) {
            const struct trail *trail = i == held ? NULL : trail_of(review, &review->outcomes[i]);
            for (size_t at = 0; trail && at < trail->footprints.count; at++) {
                if (rerun_was_stuck(review->rerun, &review->outcomes[held].pause,
                                    trail->footprints.items[at].access))
                    return true;
            }
        }
    }
    return false;
}

static void note_no_answer(struct review *review, struct goal goal)
{
    struct entry *entry = goal.entry;
    const struct view *view = goal.view;
    /* That has gone to the controls, and another attempt would only wait as long again. */
    bool has_hung =
        review->suspicion && review->rerun->execution.timed_out && review->order->goals.count == 1;
    entry->times_stuck += review->order->goals.count == 1 && was_stuck(review);
    if (entry->times_stuck == TIMES_STUCK_TO_SPIN) {
        give_up(review, goal, view->reader,
                "spun, and made no progress, for as long as another test was paused");
        entry->doubt = DOUBT_SPIN;
        for (size_t i = 0; i < view->meeting_count; i++)
            *ledger_pair(review->judge->ledger, &view->meetings[i]) = *entry;
    } else if (++entry->attempts == MOST_ATTEMPTS || has_hung) {
        give_up(review, goal, view->reader,
                "could not be brought to its access in the order that was wanted");
    }
}

/* Whether every test stood where GOAL wanted it for as long as it wanted, if it came that way. */
static bool kept_to_order(const struct review *review, struct goal goal)
{
    const struct view *view = goal.view;
    for (const struct leg *leg = view->legs; leg < view->legs + view->leg_count; leg++) {
        const struct outcome *outcome = outcome_of(review, leg->script);
        const struct footprint *made =
            leg->until ? trail_footprint(trail_of(review, outcome), leg->until->call) : NULL;
        struct leg after = *leg;
        after.stops_before = false;
        if (!is_telling(review, outcome) || outcome->went_on_early ||
            (made && made->ordinal != order_step(goal, &after).ordinal))
            return false;
    }
    return !review->has_outsider;
}

static bool stops_before_a_call(const struct view *view)
{
    for (size_t i = 0; i < view->leg_count; i++) {
        if (view->legs[i].stops_before)
            return true;
    }
    return false;
}

/* What a test does after it has met a change was only a guess, but that first meeting was not. */
static void note_other_view(struct review *review, struct goal goal)
{
    const struct view *view = goal.view;
    const struct meeting *first = view->meetings;
    const struct script *writer = first->write->script;
    bool has_met = ledger_pair(review->judge->ledger, first)->has_met;
    bool is_possible = touch_is_possible(meeting_witness(first).other);
    bool has_written = trail_footprint(trails_of(&review->judge->trails, writer), first->write);
    bool has_read = trail_footprint(trails_of(&review->judge->trails, view->reader), first->call);
    /* Another order in the process may have done their work for them, as by filling a cache. */
    if ((!has_written || !has_read) && !review->experiment->is_alone) {
        goal.entry->attempts++;
        return;
    }
    goal.entry->is_closed = true;
    if (has_met || view->depth > 1 + (unsigned)view->ends_at_meeting)
        return;
    if (!has_written)
        give_up(review, goal, writer, "did not repeat its access when it was run again");
    else if (!has_read && !is_possible)
        give_up(review, goal, view->reader,
                outcome_of(review, view->reader)->result == RESULT_PASSED
                    ? "did not repeat its access when it was run again"
                    : "failed before its access when it was run again");
    else if (!has_read)
        confirm(review, first, meeting_kind(first), false);
}

/* A reader that could not be kept just before its read was at it, and no lock stopped the writer.
 */
static bool writer_got_in(const struct review *review, const struct view *view)
{
    const struct outcome *writer = outcome_of(review, view->meetings->write->script);
    const struct outcome *reader = outcome_of(review, view->reader);
    const struct footprint *write =
        trail_footprint(trail_of(review, writer), view->meetings->write);
    const struct footprint *read = trail_footprint(trail_of(review, reader), view->meetings->call);
    const struct pause *pause = &reader->pause;
    return stops_before_a_call(view) && write && read && read->access == pause->call &&
           write->access->seq > pause->from && !writer->was_blocked && pause->release &&
           pause->release->detail != GO_STALL && pause->release->detail != GO_TIMEOUT;
}

/* A set-up may leave its write out, as when it finds the variable set. The order then has no place
 * to pause at. */
static bool lacks_set_up(const struct review *review, const struct view *view)
{
    for (const struct leg *leg = view->legs; leg < view->legs + view->leg_count; leg++) {
        const struct outcome *outcome = outcome_of(review, leg->script);
        const struct trail *trail = trail_of(review, outcome);
        bool has_made = false;
        for (size_t i = 0; trail && i < trail->moves.count; i++)
            has_made |= trail->moves.items[i].call->set_up != 0;
        if (leg->has_set_up && !has_made && is_telling(review, outcome))
            return review->experiment->is_alone && review->order->goals.count == 1;
    }
    return false;
}

/* The view itself has been searched, so a test that is blocked has only met a lock on the way. */
static void take_later_moment(struct review *review, struct goal goal)
{
    bool is_answered = !review->has_outsider && !review->rerun->gave_up;
    for (size_t i = 0; i < goal.view->leg_count; i++)
        is_answered &= is_telling(review, outcome_of(review, goal.view->legs[i].script));
    if (is_answered)
        goal.entry->is_closed = true;
    else
        note_no_answer(review, goal);
}

static void take_goal(struct review *review, struct goal goal)
{
    const struct view *view = goal.view;
    if (goal.entry->is_closed || review->has_new_wait)
        return;
    if (view->is_later) {
        take_later_moment(review, goal);
    } else if (lacks_set_up(review, view)) {
        goal.entry->is_closed = true;
    } else if (view->meeting_count && !review->has_outsider && writer_got_in(review, view)) {
        confirm(review, view->meetings, meeting_kind(view->meetings),
                !touch_is_possible(meeting_witness(view->meetings).other));
        give_up(review, goal, view->reader,
                "was not kept from a change, but could not be shown it");
    } else if (!kept_to_order(review, goal)) {
        note_no_answer(review, goal);
    } else if (view->meeting_count) {
        note_other_view(review, goal);
    } else {
        goal.entry->is_closed = true;
    }
}

static void note_holder(struct review *review, const struct outcome *outcome)
{
    const struct view *view = review->order->goals.items[0].view;
    const struct waking *waking = &outcome->waking;
    if (waking->waker && lock_span_is_mutex(waking) && view->legs->until &&
        waking->waker == outcome_of(review, view->legs->script))
        VEC_PUSH(review->judge->holders,
                 (struct holder){view->legs[0], view->lock ? view->lock->key : 0});
}

static void survey(struct review *review)
{
    const struct settler *settler = review->scripts->settler;
    for (size_t i = 0; i < review->party_count; i++) {
        const struct outcome *outcome = &review->outcomes[i];
        const struct script *script = scripts_of(review->scripts, settler_test(settler, outcome));
        *map_place_of(&review->by_script, script) = (void *)(uintptr_t)outcome;
    }
    for (size_t i = 0; i < review->party_count; i++) {
        const struct trail *trail = trail_of(review, &review->outcomes[i]);
        for (size_t m = 0; trail && m < trail->meetings.count; m++)
            review->has_outsider |=
                !outcome_of(review, trail->meetings.items[m].meeting.write->script);
        review->has_new_wait |= trail && trail->has_new_wait;
        note_holder(review, &review->outcomes[i]);
    }
}

void judge_order(struct judge *judge, const struct order *order,
                 const struct experiment *experiment, const struct rerun *rerun,
                 const struct outcome *outcomes)
{
    struct review review = {.judge = judge,
                            .scripts = judge->ledger->scripts,
                            .order = order,
                            .experiment = experiment,
                            .rerun = rerun,
                            .outcomes = outcomes,
                            .party_count = experiment->schedule.parties.count};
    judge_locks(judge, rerun);
    survey(&review);
    for (size_t i = 0; !review.has_outsider && i < review.party_count; i++) {
        take_trail(&review, &outcomes[i]);
        if (is_telling(&review, &outcomes[i]) && result_is_failure(outcomes[i].result))
            take_failure(&review, i);
    }
    VEC_EACH (goal, order->goals)
        take_goal(&review, *goal);
    map_free(&review.by_script);
    map_free(&review.counted);
}
