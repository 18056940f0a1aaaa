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

/* What is known of one race so far. */
struct hearing {
    struct rerunner *runner;
    struct race *race;
    struct arena *arena;
    struct map reversed;  /* the parties that have had their turn to be paused */
    struct map resetters; /* the tests that undo a leak before they read, whoever left it */
    size_t arrival_trials;
    bool stopped; /* no more reruns can be made */

    struct access *ends2[2]; /* confirmed, or else one whose child's reads cannot be seen */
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
    struct access *access;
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
    struct rerun *rerun = rerun_perform(hearing->runner, hearing->race, schedule, patience);
    if (!rerun) {
        hearing->stopped = hearing->finding_stands = true;
        hearing->reason = arena_text(hearing->arena, hearing->runner->obstacle.message);
    }
    return rerun;
}

static void note_meeting(struct hearing *hearing, const struct schedule *schedule,
                         struct access *lead, struct access *other, bool confirmed)
{
    if (hearing->confirmed || (hearing->ends2[0] && !confirmed))
        return;
    hearing->by_thread = schedule->casting != CAST_BY_TEST;
    hearing->ends2[0] = lead;
    hearing->ends2[1] = other;
    hearing->confirmed = confirmed;
    hearing->schedule = *schedule;
    hearing->schedule.others[0] = access_party(other, hearing->by_thread);
    hearing->schedule.other_count = 1;
    hearing->schedule.flags = 0;
}

/* One rerun of a pair, which can only confirm. */
static void try_pair(struct hearing *hearing, const struct schedule *schedule, struct access *lead,
                     struct access *other)
{
    struct rerun *rerun = is_over(hearing) ? NULL : perform(hearing, schedule, 1);
    if (rerun &&
        performance_outcome(rerun->performance, schedule->others[0]).kind == OUTCOME_CONFIRMED)
        note_meeting(hearing, schedule, lead, other, true);
    rerun_free(rerun);
}

/* Then ACCESS is made under the very lock that its party was seen to wait for. */
static bool shares_a_lock(const struct matchup *matchup, struct access *access)
{
    struct exclusion_result locks =
        locksets_exclude(lockset_of(matchup->point), lockset_of(access), false, false);
    return !matchup->by_thread && locks.exclusion != EXCLUDES_NOT && locks.doubt != DOUBT_OWNER &&
           locks.doubt != DOUBT_NOT_A_LOCK;
}

/*
 * A party that was blocked on a lock may only have been passing through it on the way to an
 * unlocked access. So pause it at its own accesses, and see whether the lead can get in.
 */
static void reverse(struct hearing *hearing, const struct matchup *matchup, struct access *opponent)
{
    const struct race *race = hearing->race;
    struct party *party = access_party(opponent, matchup->by_thread);
    void **done = map_place(&hearing->reversed, &party, sizeof(struct party *));
    if (*done || opponent->inherited_in_doubt || race->kind == RACE_LEAK)
        return;
    *done = party;
    size_t reversals = 0;
    VEC_EACH (pair, race->pairs) {
        struct access *access = pair->access;
        /* A test's write gets a matchup of its own. */
        bool leads_anyway =
            access->kind == ACCESS_KIND_WRITE && !matchup->by_thread && race->kind != RACE_MEMORY;
        if (access_party(access, matchup->by_thread) != party || leads_anyway ||
            shares_a_lock(matchup, access) ||
            (access->kind != ACCESS_KIND_WRITE && matchup->point->kind != ACCESS_KIND_WRITE))
            continue;
        for (uint32_t call = 0; call < 2 && call < access->calls && reversals++ < MOST_REVERSALS;
             call++) {
            struct schedule schedule =
                schedule_pausing(race, access, call ? access->calls - 1 : 0, matchup->by_thread);
            schedule.others[schedule.other_count++] =
                access_party(matchup->point, matchup->by_thread);
            try_pair(hearing, &schedule, access, matchup->point);
        }
    }
}

static void try_by_arrival(struct hearing *hearing, struct access *one, struct access *other)
{
    struct access *ends[] = {one->kind == ACCESS_KIND_WRITE ? other : one,
                             one->kind == ACCESS_KIND_WRITE ? one : other};
    for (size_t i = 0; i < COUNT_OF(ends) && hearing->arrival_trials++ < MOST_ARRIVAL_TRIALS; i++) {
        struct schedule schedule = schedule_by_arrival(hearing->race, ends[i], ends[1 - i]);
        try_pair(hearing, &schedule, ends[i], ends[1 - i]);
    }
}

static const char *reason_for(const struct hearing *hearing, const struct matchup *matchup,
                              const struct opponent *opponent)
{
    const char *lead = names_party(access_party(matchup->point, matchup->by_thread));
    const char *other = names_party(access_party(opponent->access, matchup->by_thread));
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
        reverse(hearing, matchup, opponent->access);
    if (matchup->by_thread && opponent->last != OUTCOME_UNSEEN &&
        (!spins || hearing->race->image->host & HOST_GO))
        try_by_arrival(hearing, matchup->point, opponent->access);
    if (is_over(hearing))
        return;
    struct access *write =
        matchup->point->kind == ACCESS_KIND_WRITE ? matchup->point : opponent->access;
    struct access *other = write == matchup->point ? opponent->access : matchup->point;
    struct pairing pairing = {.for_memory = hearing->race->kind == RACE_MEMORY};
    bool in_doubt = pairs_judge(&pairing, write, other, matchup->by_thread).state == PAIR_DOUBTFUL;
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
    bool all_serial = !matchup->by_thread && count >= FEWEST_TO_STOP_EARLY &&
                      lockset_has_serial_lock(matchup->point);
    for (size_t i = 0; all_serial && i < count; i++)
        all_serial = lockset_has_serial_lock(opponents[i].access);
    return all_serial;
}

/* A test that removes only what is set shows that when it runs alone, not after a removal. */
static bool would_remove_it_too(struct hearing *hearing, const struct access *leak,
                                struct party *test)
{
    if (hearing->race->kind != RACE_LEAK || leak->kind != ACCESS_KIND_WRITE ||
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
        schedule_pausing(hearing->race, matchup->point, 0, matchup->by_thread);
    schedule.flags = patient                                     ? PLAN_PATIENT
                     : may_stop_early(matchup, opponents, count) ? PLAN_STOP_EARLY
                                                                 : 0;
    for (size_t i = 0; i < count; i++)
        schedule.others[schedule.other_count++] =
            party_stand_in(access_party(opponents[i].access, matchup->by_thread), turn);
    schedule.lead = party_stand_in(schedule.lead, turn);
    struct rerun *rerun = perform(hearing, &schedule, patient ? LONGER_PATIENCE : 1);
    if (rerun && !schedule.lead->takes_over_once && performance_lead_ran_once(rerun->performance)) {
        /* The Once's accesses count as its own, so the pause may have come too early. */
        schedule.lead->takes_over_once = true;
        struct plan_step step =
            schedule_pausing(hearing->race, matchup->point, 0, matchup->by_thread).steps[0];
        if (step.ordinal != schedule.steps[0].ordinal) {
            schedule.steps[0] = step;
            rerun_free(rerun);
            rerun = perform(hearing, &schedule, patient ? LONGER_PATIENCE : 1);
        }
    }
    access_list to_reverse = {0};
    for (size_t i = 0; rerun && i < count; i++) {
        struct opponent opponent = opponents[i];
        struct outcome outcome = performance_outcome(rerun->performance, schedule.others[i]);
        if (outcome.kind == OUTCOME_CONFIRMED &&
            would_remove_it_too(hearing, matchup->point, schedule.others[i]))
            outcome = outcome_own_reset;
        opponent.last = outcome.kind;
        opponent.times_stuck += outcome.kind == OUTCOME_STUCK;
        if (outcome.kind == OUTCOME_CONFIRMED || outcome.kind == OUTCOME_UNSEEN)
            note_meeting(hearing, &schedule, matchup->point, opponent.access,
                         outcome.kind == OUTCOME_CONFIRMED);
        if (outcome.kind < OUTCOME_GUARDED)
            VEC_PUSH(*unsettled, opponent);
        if (outcome.kind == OUTCOME_GUARDED && !hearing->guard)
            hearing->guard = arena_text(hearing->arena, outcome.guard);
        if (outcome.kind == OUTCOME_GUARDED && schedule.steps[0].point == POINT_END)
            *map_place(&hearing->resetters, &opponent.access->test, sizeof(struct party *)) =
                hearing;
        if (outcome.kind == OUTCOME_GUARDED && !outcome.is_one_way)
            VEC_PUSH(to_reverse, opponent.access);
    }
    rerun_free(rerun);
    VEC_EACH (access, to_reverse)
        reverse(hearing, matchup, *access);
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
        access_party(opponent->last == OUTCOME_LEAD_ABSENT ? matchup->point : opponent->access,
                     matchup->by_thread);
    return party_stand_in(absent, 1) != absent;
}

static void hear_matchup(struct hearing *hearing, const struct matchup *matchup)
{
    opponent_list open = {0};
    VEC_EACH (access, matchup->others) {
        if (!map_get(&hearing->resetters, &(*access)->test, sizeof(struct party *)))
            VEC_PUSH(open, (struct opponent){.access = *access});
    }
    for (size_t round = 0; open.count && !is_over(hearing); round++) {
        opponent_list unsettled = {0};
        /* A reader that resets a leaked value hides it from the others. */
        size_t batch = round > 0 && hearing->race->kind == RACE_LEAK ? 1 : PLAN_MAX_PARTIES - 1;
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
    struct race *race = hearing->race;
    struct ruling *ruling = recording_rule(race, VERDICT_UNDECIDED);
    if (hearing->ends2[0]) {
        ruling->schedule =
            arena_copy(hearing->arena, &hearing->schedule, 1, sizeof hearing->schedule);
        if (race->kind != RACE_MEMORY)
            settle_failure(hearing->runner, race, matchups, hearing->ends2[0], hearing->ends2[1],
                           hearing->by_thread, ruling);
    }
    if (hearing->confirmed || ruling->fails) {
        ruling->verdict = VERDICT_CONFIRMED;
    } else if (hearing->reason || !hearing->guard) {
        ruling->reason =
            hearing->reason ? hearing->reason : "its parties cannot be run again on their own";
        ruling->demoted = race->state == PAIR_RACING && hearing->spins && !hearing->finding_stands;
        ruling->schedule = NULL;
    } else {
        ruling->verdict = VERDICT_GUARDED;
        ruling->guard = hearing->guard;
    }
}

/* Calls that were seen to overlap cannot be explained away by what a rerun fails to repeat. */
static void uphold_observed(struct race *race)
{
    const struct pair *pair = &race->pairs.items[0];
    struct ruling *ruling = race->ruling;
    bool met = race->kind == RACE_MEMORY ? pair->observed : pair->observed && !pair->by_thread;
    /* A reader that would have removed the variable itself finds it gone either way. */
    if (race->kind == RACE_LEAK && pair_write(pair)->value == VALUE_UNSET)
        return;
    if (!met || race->state != PAIR_RACING ||
        (ruling->verdict != VERDICT_GUARDED && !ruling->demoted))
        return;
    *ruling =
        (struct ruling){.verdict = VERDICT_UNDECIDED,
                        .reason = "it happened in the recorded run, but no rerun could repeat it"};
}

static void settle_race(struct rerunner *runner, struct race *race)
{
    struct hearing hearing = {.runner = runner, .race = race, .arena = &race->image->model->arena};
    matchup_list matchups = matchups_of(race);
    for (size_t i = 0; i < matchups.count && !is_over(&hearing); i++)
        hear_matchup(&hearing, &matchups.items[i]);
    rule(&hearing, &matchups);
    uphold_observed(race);
    matchups_free(&matchups);
    map_free(&hearing.reversed);
    map_free(&hearing.resetters);
}

void settle_cases(struct rerunner *runner, struct race **races, size_t count)
{
    runner->race_count = count;
    runner->race_number = 1;
    settle_owners(runner, races, count);
    /* Findings first, in race the budget runs out. */
    for (int state = PAIR_RACING; state >= PAIR_DOUBTFUL; state--) {
        for (size_t i = 0; i < count; i++) {
            if ((int)races[i]->state != state)
                continue;
            if (!races[i]->ruling)
                settle_race(runner, races[i]);
            runner->race_number++;
        }
    }
    rerun_clear_progress(runner);
}
