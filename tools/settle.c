#include "settle.h"

#include "analysis/model/names.h"

enum {
    MOST_ROUNDS = 4,
    MOST_POOL_ROUNDS = 16,
    LONGER_PATIENCE = 3,
    MOST_REVERSALS = 3,
    MOST_ARRIVAL_TRIALS = 4,
    FEWEST_TO_STOP_EARLY = 8
};

/* What is known of one case so far. */
struct hearing {
    struct rerunner *runner;
    struct case_file *file;
    struct arena *arena;
    struct map reversed;  /* the parties that have had their turn to be paused */
    struct map resetters; /* the tests that undo a leak before they read, whoever left it */
    size_t arrival_trials;
    bool stopped; /* no more reruns can be made */

    struct event *pair[2]; /* confirmed, or else one whose child's reads cannot be seen */
    bool by_thread;
    bool confirmed;
    struct schedule schedule;

    const char *guard;
    const char *reason;  /* for the first pair that is left undecided */
    bool finding_stands; /* such a pair was a finding, and not for want of progress */
    bool spins;
};

/* A party that has yet to be settled against the paused one. */
struct opponent {
    struct event *event;
    enum outcome_kind last;
    unsigned times_stuck;
    unsigned stand_ins; /* how often a pool's next worker has been tried instead */
};

typedef VEC(struct opponent) opponent_list;

static bool is_over(const struct hearing *hearing)
{
    return hearing->confirmed || hearing->stopped;
}

static struct rerun *perform(struct hearing *hearing, const struct schedule *schedule,
                             unsigned patience)
{
    struct rerun *rerun = rerun_perform(hearing->runner, hearing->file, schedule, patience);
    if (!rerun) {
        hearing->stopped = hearing->finding_stands = true;
        hearing->reason = arena_text(hearing->arena, hearing->runner->obstacle.message);
    }
    return rerun;
}

static void note_meeting(struct hearing *hearing, const struct schedule *schedule,
                         struct event *lead, struct event *other, bool confirmed)
{
    if (hearing->confirmed || (hearing->pair[0] && !confirmed))
        return;
    hearing->by_thread = schedule->casting != CAST_BY_TEST;
    hearing->pair[0] = lead;
    hearing->pair[1] = other;
    hearing->confirmed = confirmed;
    hearing->schedule = *schedule;
    hearing->schedule.others[0] = event_party(other, hearing->by_thread);
    hearing->schedule.other_count = 1;
    hearing->schedule.flags = 0;
}

/* One rerun of a pair, which can only confirm. */
static void try_pair(struct hearing *hearing, const struct schedule *schedule, struct event *lead,
                     struct event *other)
{
    struct rerun *rerun = is_over(hearing) ? NULL : perform(hearing, schedule, 1);
    if (rerun &&
        performance_outcome(rerun->performance, schedule->others[0]).kind == OUTCOME_CONFIRMED)
        note_meeting(hearing, schedule, lead, other, true);
    rerun_free(rerun);
}

/* Then EVENT is made under the very lock that its party was seen to wait for. */
static bool shares_a_lock(const struct matchup *matchup, struct event *event)
{
    struct exclusion_result locks =
        holds_exclude(holds_of(matchup->point), holds_of(event), false, false);
    return !matchup->by_thread && locks.exclusion != EXCLUDES_NOT && locks.doubt != DOUBT_HOLDER &&
           locks.doubt != DOUBT_NOT_A_LOCK;
}

/*
 * A party that was blocked on a lock may only have been passing through it on the way to an
 * unlocked access. So pause it at its own accesses, and see whether the lead can get in.
 */
static void reverse(struct hearing *hearing, const struct matchup *matchup, struct event *opponent)
{
    const struct case_file *file = hearing->file;
    struct party *party = event_party(opponent, matchup->by_thread);
    void **done = map_place(&hearing->reversed, &party, sizeof(struct party *));
    if (*done || opponent->inherited_in_doubt || file->kind == RACE_LEAK)
        return;
    *done = party;
    size_t reversals = 0;
    VEC_EACH (claim, file->claims) {
        struct event *event = claim->event;
        /* A test's write gets a matchup of its own. */
        bool leads_anyway =
            event->kind == EVENT_WRITE && !matchup->by_thread && file->kind != RACE_MEMORY;
        if (event_party(event, matchup->by_thread) != party || leads_anyway ||
            shares_a_lock(matchup, event) ||
            (event->kind != EVENT_WRITE && matchup->point->kind != EVENT_WRITE))
            continue;
        for (uint32_t call = 0; call < 2 && call < event->calls && reversals++ < MOST_REVERSALS;
             call++) {
            struct schedule schedule =
                schedule_pausing(file, event, call ? event->calls - 1 : 0, matchup->by_thread);
            schedule.others[schedule.other_count++] =
                event_party(matchup->point, matchup->by_thread);
            try_pair(hearing, &schedule, event, matchup->point);
        }
    }
}

static void try_by_arrival(struct hearing *hearing, struct event *one, struct event *other)
{
    struct event *ends[] = {one->kind == EVENT_WRITE ? other : one,
                            one->kind == EVENT_WRITE ? one : other};
    for (size_t i = 0; i < COUNT_OF(ends) && hearing->arrival_trials++ < MOST_ARRIVAL_TRIALS; i++) {
        struct schedule schedule = schedule_by_arrival(hearing->file, ends[i], ends[1 - i]);
        try_pair(hearing, &schedule, ends[i], ends[1 - i]);
    }
}

static const char *reason_for(const struct hearing *hearing, const struct matchup *matchup,
                              const struct opponent *opponent)
{
    const char *lead = naming_party(event_party(matchup->point, matchup->by_thread));
    const char *other = naming_party(event_party(opponent->event, matchup->by_thread));
    switch (opponent->last) {
    case OUTCOME_LEAD_ABSENT:
        return arena_format(hearing->arena, "%s did not repeat its access when it was run again",
                            lead);
    case OUTCOME_OTHER_ABSENT:
        return arena_format(hearing->arena, "%s did not repeat its access once %s was paused",
                            other, lead);
    case OUTCOME_UNSEEN:
        return "the child got the changed value and no test failed, but whether it reads it cannot "
               "be seen";
    default:
        return arena_format(
            hearing->arena,
            opponent->times_stuck > 1
                ? "%s made no progress while %s was paused, and went on once it was released"
                : "%s came to its access only after %s had moved on, for no reason that shows",
            other, lead);
    }
}

static void leave_undecided(struct hearing *hearing, const struct matchup *matchup,
                            const struct opponent *opponent)
{
    bool spins = opponent->times_stuck > 1;
    if (opponent->last != OUTCOME_UNSEEN)
        reverse(hearing, matchup, opponent->event);
    if (matchup->by_thread && opponent->last != OUTCOME_UNSEEN &&
        (!spins || hearing->file->image->host & HOST_GO))
        try_by_arrival(hearing, matchup->point, opponent->event);
    if (is_over(hearing))
        return;
    struct event *write = matchup->point->kind == EVENT_WRITE ? matchup->point : opponent->event;
    struct event *other = write == matchup->point ? opponent->event : matchup->point;
    struct pairing pairing = {.for_memory = hearing->file->kind == RACE_MEMORY};
    bool in_doubt =
        pairs_judge(&pairing, write, other, matchup->by_thread).standing == STANDING_DOUBTFUL;
    bool stands = !spins && !in_doubt;
    if (!hearing->reason || (stands && !hearing->finding_stands))
        hearing->reason = reason_for(hearing, matchup, opponent);
    hearing->finding_stands |= stands;
    hearing->spins |= spins;
}

/* Under #[serial] nothing of a test has run while it waits, so a long queue need not be served. */
static bool may_stop_early(const struct matchup *matchup, const struct opponent *opponents,
                           size_t count)
{
    bool all_serial =
        !matchup->by_thread && count >= FEWEST_TO_STOP_EARLY && holds_serial_lock(matchup->point);
    for (size_t i = 0; all_serial && i < count; i++)
        all_serial = holds_serial_lock(opponents[i].event);
    return all_serial;
}

/* A test that removes only what is set shows that when it runs alone, not after a removal. */
static bool would_remove_it_too(struct hearing *hearing, const struct event *leak,
                                struct party *test)
{
    if (hearing->file->kind != RACE_LEAK || leak->kind != EVENT_WRITE ||
        leak->value != VALUE_UNSET || is_over(hearing))
        return false;
    struct rerun *alone =
        perform(hearing, &(struct schedule){.casting = CAST_BY_TEST, .lead = test}, 1);
    bool removes = alone && performance_lead_began_by_removing(alone->performance);
    rerun_free(alone);
    return removes;
}

/* One rerun of the lead against COUNT OPPONENTS. Those that it does not settle go to UNSETTLED. */
static void face(struct hearing *hearing, const struct matchup *matchup,
                 const struct opponent *opponents, size_t count, size_t round,
                 opponent_list *unsettled)
{
    bool patient = round > 0;
    size_t turn = opponents[0].stand_ins;
    struct schedule schedule =
        schedule_pausing(hearing->file, matchup->point, 0, matchup->by_thread);
    schedule.flags = patient                                     ? PLAN_PATIENT
                     : may_stop_early(matchup, opponents, count) ? PLAN_STOP_EARLY
                                                                 : 0;
    for (size_t i = 0; i < count; i++)
        schedule.others[schedule.other_count++] =
            party_stand_in(event_party(opponents[i].event, matchup->by_thread), turn);
    schedule.lead = party_stand_in(schedule.lead, turn);
    struct rerun *rerun = perform(hearing, &schedule, patient ? LONGER_PATIENCE : 1);
    if (rerun && !schedule.lead->takes_over_once && performance_lead_ran_once(rerun->performance)) {
        /* The Once's accesses count as its own, so the pause may have come too early. */
        schedule.lead->takes_over_once = true;
        struct plan_step step =
            schedule_pausing(hearing->file, matchup->point, 0, matchup->by_thread).steps[0];
        if (step.ordinal != schedule.steps[0].ordinal) {
            schedule.steps[0] = step;
            rerun_free(rerun);
            rerun = perform(hearing, &schedule, patient ? LONGER_PATIENCE : 1);
        }
    }
    event_list to_reverse = {0};
    for (size_t i = 0; rerun && i < count; i++) {
        struct opponent opponent = opponents[i];
        struct outcome outcome = performance_outcome(rerun->performance, schedule.others[i]);
        if (outcome.kind == OUTCOME_CONFIRMED &&
            would_remove_it_too(hearing, matchup->point, schedule.others[i]))
            outcome = outcome_own_reset;
        opponent.last = outcome.kind;
        opponent.times_stuck += outcome.kind == OUTCOME_STUCK;
        if (outcome.kind == OUTCOME_CONFIRMED || outcome.kind == OUTCOME_UNSEEN)
            note_meeting(hearing, &schedule, matchup->point, opponent.event,
                         outcome.kind == OUTCOME_CONFIRMED);
        if (outcome.kind < OUTCOME_GUARDED)
            VEC_PUSH(*unsettled, opponent);
        if (outcome.kind == OUTCOME_GUARDED && !hearing->guard)
            hearing->guard = arena_text(hearing->arena, outcome.guard);
        if (outcome.kind == OUTCOME_GUARDED && schedule.steps[0].point == POINT_END)
            *map_place(&hearing->resetters, &opponent.event->test, sizeof(struct party *)) =
                hearing;
        if (outcome.kind == OUTCOME_GUARDED && !outcome.is_one_way)
            VEC_PUSH(to_reverse, opponent.event);
    }
    rerun_free(rerun);
    VEC_EACH (event, to_reverse)
        reverse(hearing, matchup, *event);
    VEC_FREE(to_reverse);
}

static bool is_final(const struct opponent *opponent)
{
    return opponent->last == OUTCOME_UNSEEN || opponent->times_stuck > 1;
}

static bool may_have_changed_hands(const struct matchup *matchup, const struct opponent *opponent)
{
    if (opponent->last != OUTCOME_LEAD_ABSENT && opponent->last != OUTCOME_OTHER_ABSENT)
        return false;
    struct party *absent =
        event_party(opponent->last == OUTCOME_LEAD_ABSENT ? matchup->point : opponent->event,
                    matchup->by_thread);
    return party_stand_in(absent, 1) != absent;
}

static void hear_matchup(struct hearing *hearing, const struct matchup *matchup)
{
    opponent_list open = {0};
    VEC_EACH (event, matchup->others) {
        if (!map_get(&hearing->resetters, &(*event)->test, sizeof(struct party *)))
            VEC_PUSH(open, (struct opponent){.event = *event});
    }
    for (size_t round = 0; open.count && !is_over(hearing); round++) {
        opponent_list unsettled = {0};
        /* A reader that resets a leaked value hides it from the others. */
        size_t batch = round > 0 && hearing->file->kind == RACE_LEAK ? 1 : PLAN_MAX_PARTIES - 1;
        for (size_t first = 0; first < open.count && !is_over(hearing); first += batch) {
            size_t left = open.count - first;
            face(hearing, matchup, open.items + first, left < batch ? left : batch, round,
                 &unsettled);
        }
        bool gained = round == 0 || unsettled.count < open.count;
        open.count = 0;
        VEC_EACH (opponent, unsettled) {
            bool again = gained || (opponent->last == OUTCOME_STUCK && opponent->times_stuck == 1);
            bool in_pool =
                round + 1 < MOST_POOL_ROUNDS && may_have_changed_hands(matchup, opponent);
            opponent->stand_ins += in_pool && round > 0;
            if (in_pool || (again && round + 1 < MOST_ROUNDS && !is_final(opponent)))
                VEC_PUSH(open, *opponent);
            else if (!is_over(hearing))
                leave_undecided(hearing, matchup, opponent);
        }
        VEC_FREE(unsettled);
    }
    VEC_FREE(open);
}

static void rule(struct hearing *hearing, const matchup_list *matchups)
{
    struct case_file *file = hearing->file;
    struct ruling *ruling = recording_rule(file, VERDICT_UNDECIDED);
    if (hearing->pair[0]) {
        ruling->schedule =
            arena_copy(hearing->arena, &hearing->schedule, 1, sizeof hearing->schedule);
        if (file->kind != RACE_MEMORY)
            settle_failure(hearing->runner, file, matchups, hearing->pair[0], hearing->pair[1],
                           hearing->by_thread, ruling);
    }
    if (hearing->confirmed || ruling->fails) {
        ruling->verdict = VERDICT_CONFIRMED;
    } else if (hearing->reason || !hearing->guard) {
        ruling->reason =
            hearing->reason ? hearing->reason : "its parties cannot be run again on their own";
        ruling->demoted =
            file->standing == STANDING_RACING && hearing->spins && !hearing->finding_stands;
        ruling->schedule = NULL;
    } else {
        ruling->verdict = VERDICT_GUARDED;
        ruling->guard = hearing->guard;
    }
}

/* Calls that were seen to overlap cannot be explained away by what a rerun fails to repeat. */
static void uphold_observed(struct case_file *file)
{
    const struct claim *claim = &file->claims.items[0];
    struct ruling *ruling = file->ruling;
    bool met = file->kind == RACE_MEMORY ? claim->observed : claim->observed && !claim->by_thread;
    /* A reader that would have removed the variable itself finds it gone either way. */
    if (file->kind == RACE_LEAK && claim_write(claim)->value == VALUE_UNSET)
        return;
    if (!met || file->standing != STANDING_RACING ||
        (ruling->verdict != VERDICT_GUARDED && !ruling->demoted))
        return;
    *ruling =
        (struct ruling){.verdict = VERDICT_UNDECIDED,
                        .reason = "it happened in the recorded run, but no rerun could repeat it"};
}

static void settle_case(struct rerunner *runner, struct case_file *file)
{
    struct hearing hearing = {.runner = runner, .file = file, .arena = &file->image->model->arena};
    matchup_list matchups = matchups_of(file);
    for (size_t i = 0; i < matchups.count && !is_over(&hearing); i++)
        hear_matchup(&hearing, &matchups.items[i]);
    rule(&hearing, &matchups);
    uphold_observed(file);
    matchups_free(&matchups);
    map_free(&hearing.reversed);
    map_free(&hearing.resetters);
}

void settle_cases(struct rerunner *runner, struct case_file **files, size_t count)
{
    runner->case_count = count;
    runner->case_number = 1;
    settle_holders(runner, files, count);
    /* Findings first, in case the budget runs out. */
    for (int standing = STANDING_RACING; standing >= STANDING_DOUBTFUL; standing--) {
        for (size_t i = 0; i < count; i++) {
            if ((int)files[i]->standing != standing)
                continue;
            if (!files[i]->ruling)
                settle_case(runner, files[i]);
            runner->case_number++;
        }
    }
    rerun_clear_progress(runner);
}
