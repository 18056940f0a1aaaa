#include "rerun/blame/blame.h"

#include "rerun/blame/companions.h"
#include "rerun/blame/culprits.h"
#include "rerun/worlds/harms.h"

/*
 * A test that fails by chance at rate p fails two forced runs before its trials, then five more,
 * and passes five controls, with chance p^7 (1-p)^5 < 1/3400. After one exception it needs odds of
 * 4000, which a fair bet reaches with chance 1/4000. Each dismissal doubles the odds that it needs.
 */
enum {
    CLEAN_TRIALS = 5,
    MOST_TRIALS = 35,
    SELDOM = 4, /* a failure in fewer than one run of so many could not reach those odds */
    LEAST_ODDS = 4000,
    MOST_DOUBLINGS = 8,
    HOPELESS_CONTROLS = 3,
    HOPELESS_DISMISSALS = 2
};
#define WINNING_FACTOR 1.9
#define LOSING_FACTOR 0.1

enum {
    FORCED,
    CONTROL
};

typedef VEC(struct suspicion *) suspicion_list;

/* What earlier suspicions have shown about a test. */
struct dismissals {
    unsigned all;
    unsigned hopeless;      /* it failed every control */
    unsigned lone_controls; /* that were run only to see whether it fails by chance */
    bool is_flaky;          /* controls have explained a failure */
};

static struct dismissals *dismissals_of(struct settler *settler, const struct victim *victim)
{
    return map_need_of(&settler->dismissals, victim->test, sizeof(struct dismissals));
}

static void quote(const struct settler *settler, struct victim *victim, const struct rerun *rerun)
{
    free(victim->quote.text);
    victim->quote = quote_failure(settler->image, rerun, victim->test);
}

static void note_failure(struct settler *settler, struct victim *victim, const struct rerun *rerun)
{
    if (victim->has_failed_again) {
        rerun_keep_repeated(rerun, victim->test, &victim->damage);
        return;
    }
    victim->has_failed_again = true;
    quote(settler, victim, rerun);
    victim->damage = rerun_damage_by(rerun, victim->test, &settler->image->model->arena);
    const struct party *test = victim->test ? image_test(settler->image, victim->test) : NULL;
    victim->doubt = rerun->execution.hindrance.what ? worlds_doubt(&settler->worlds, test) : NULL;
    victim->changes_files = rerun->execution.changes_files;
    victim->hangs =
        rerun_result(rerun, victim->test) == RESULT_UNENDED && rerun->execution.timed_out;
}

/* Whether the order fails again in a process of its own, as a replay will run it. */
static bool fails_again(struct settler *settler, struct suspicion *suspicion,
                        const struct schedule *schedule)
{
    struct rerun *rerun =
        settler_run(settler, schedule, 1, suspicion->hangs ? LIMIT_SHORT : LIMIT_SURE);
    bool failed = false;
    VEC_EACH (victim, suspicion->victims) {
        if (!rerun || victim->state != VICTIM_OPEN ||
            !result_is_failure(rerun_result(rerun, victim->test)))
            continue;
        failed = true;
        note_failure(settler, victim, rerun);
    }
    settler_release(settler, rerun);
    return failed;
}

static void keep_test(struct map *tests, const char *name)
{
    if (name)
        set_add_text(tests, name);
}

static void keep_tests_of(struct map *tests, const struct victim *victim)
{
    keep_test(tests, victim->test);
    VEC_EACH (culprit, victim->culprits) {
        const struct witness *witness = &culprit->witness;
        keep_test(tests, witness->write->test ? witness->write->test->name : NULL);
        keep_test(tests, witness->other->test ? witness->other->test->name : NULL);
    }
}

static void narrow(const struct suspicion *suspicion, struct schedule *schedule)
{
    struct map tests = {0};
    VEC_EACH (victim, suspicion->victims) {
        if (victim->state == VICTIM_OPEN)
            keep_tests_of(&tests, victim);
    }
    schedule_narrow(schedule, &tests);
    map_free(&tests);
}

static bool is_open(const struct suspicion *suspicion)
{
    VEC_EACH (victim, suspicion->victims) {
        if (victim->state == VICTIM_OPEN)
            return true;
    }
    return false;
}

static bool is_all_flaky(struct settler *settler, const struct suspicion *suspicion)
{
    VEC_EACH (victim, suspicion->victims) {
        if (victim->state == VICTIM_OPEN && !dismissals_of(settler, victim)->is_flaky)
            return false;
    }
    return true;
}

/* The order that raised SUSPICION, and then all that shared its process. False if neither fails
 * again. */
static bool fails_in_crowd(struct settler *settler, struct suspicion *suspicion)
{
    size_t fewest = suspicion->forced.parties.count;
    schedule_free(&suspicion->forced);
    schedule_append(&suspicion->forced, &suspicion->crowd);
    if (suspicion->crowd.parties.count > fewest &&
        fails_again(settler, suspicion, &suspicion->crowd))
        return true;
    if (!suspicion->process.parties.count || !fails_again(settler, suspicion, &suspicion->process))
        return false;
    schedule_free(&suspicion->forced);
    schedule_append(&suspicion->forced, &suspicion->process);
    return suspicion->is_alone = true;
}

struct batch {
    struct settler *settler;
    suspicion_list suspicions;
};

static void find_culprits(struct settler *settler, struct suspicion *suspicion)
{
    VEC_EACH (victim, suspicion->victims) {
        if (victim->state == VICTIM_OPEN && !victim->has_failed_again) {
            victim->state = VICTIM_DISMISSED;
            victim->is_tried_alone_next = true;
        }
    }
    culprits_find(settler, suspicion);
}

static void prepare_with_fewest(struct settler *settler, struct suspicion *suspicion)
{
    companions_add_unaccused(suspicion);
    schedule_append(&suspicion->crowd, &suspicion->forced);
    narrow(suspicion, &suspicion->forced);
    if (!culprits_may_be_new(settler, suspicion) ||
        fails_again(settler, suspicion, &suspicion->forced))
        find_culprits(settler, suspicion);
    else if (suspicion->crowd.parties.count > suspicion->forced.parties.count ||
             suspicion->process.parties.count)
        suspicion->needs_crowd = true;
    else
        culprits_mark_all(settler, suspicion);
}

static void prepare_with_crowd(struct settler *settler, struct suspicion *suspicion)
{
    /* It has passed with this view, and controls have shown that it also fails without one. */
    if (is_all_flaky(settler, suspicion)) {
        VEC_EACH (victim, suspicion->victims)
            victim->state = VICTIM_DISMISSED;
    } else if (fails_in_crowd(settler, suspicion)) {
        find_culprits(settler, suspicion);
    } else {
        culprits_mark_all(settler, suspicion);
    }
}

/* Find the order with the fewest tests that fails again, and mark the culprits to hide in it. */
static void prepare(void *context, size_t index)
{
    struct settler *settler = ((struct batch *)context)->settler;
    struct suspicion *suspicion = ((struct batch *)context)->suspicions.items[index];
    bool is_in_crowd = suspicion->needs_crowd;
    suspicion->needs_crowd = false;
    settler->resource = suspicion->hidden.items[0].resource;
    if (is_open(suspicion))
        (is_in_crowd ? prepare_with_crowd : prepare_with_fewest)(settler, suspicion);
}

/* One forced run, or one control. */
struct trial {
    struct suspicion *suspicion;
    int kind;
    enum result *results; /* beside the victims */
};

static void conclude_trial(struct settler *settler, const struct experiment *experiment,
                           const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)outcomes;
    const struct trial *trial = experiment->context;
    struct suspicion *suspicion = trial->suspicion;
    VEC_EACH (victim, suspicion->victims) {
        enum result result = rerun_result(rerun, victim->test);
        if (trial->kind == FORCED && result_is_failure(result) && victim->state == VICTIM_OPEN)
            note_failure(settler, victim, rerun);
        bool says_nothing = result == RESULT_POISONED || result == RESULT_NOT_RUN;
        /* Another order in the same process may be the reason. */
        suspicion->is_alone |= says_nothing && victim->state == VICTIM_OPEN;
        trial->results[victim - suspicion->victims.items] = !says_nothing           ? result
                                                            : !experiment->is_alone ? RESULT_NOT_RUN
                                                            : trial->kind == FORCED ? RESULT_PASSED
                                                                                    : RESULT_FAILED;
    }
}

static struct experiment experiment_of(struct trial *trial)
{
    struct suspicion *suspicion = trial->suspicion;
    struct experiment experiment = {.resource = suspicion->hidden.items[0].resource,
                                    .is_alone = suspicion->is_alone ||
                                                suspicion->harmless.parties.count ||
                                                suspicion->blind.ordinal,
                                    .expects_hang = suspicion->hangs && trial->kind == FORCED,
                                    .conclude = conclude_trial,
                                    .context = trial};
    if (trial->kind == FORCED)
        schedule_append(&experiment.schedule, &suspicion->forced);
    else
        culprits_control(suspicion, &experiment.schedule);
    return experiment;
}

static bool is_seldom(const struct trials *trials)
{
    return trials->forced_runs >= CLEAN_TRIALS &&
           SELDOM * trials->forced_failures < trials->forced_runs;
}

/* More forced runs would prove nothing, but a control may yet fail, and show that it was chance. */
static bool is_past_proof(const struct victim *victim)
{
    return is_seldom(&victim->trials) &&
           (!victim->has_failed_again || victim->trials.forced_runs >= MOST_TRIALS / 2);
}

static bool wants_forced_runs(const struct suspicion *suspicion)
{
    VEC_EACH (victim, suspicion->victims) {
        if (victim->state == VICTIM_OPEN && !is_past_proof(victim))
            return true;
    }
    return false;
}

static void dismiss(struct settler *settler, struct victim *victim, bool is_sole)
{
    const struct trials *trials = &victim->trials;
    struct dismissals *dismissals = dismissals_of(settler, victim);
    victim->state = VICTIM_DISMISSED;
    victim->is_tried_alone_next = trials->control_failures;
    dismissals->all++;
    dismissals->hopeless += is_sole && trials->control_failures == trials->control_runs;
    dismissals->is_flaky |=
        trials->control_failures && SELDOM * trials->control_failures > trials->forced_failures;
    victim->is_unproven = true;
}

static bool is_proven(const struct victim *victim, unsigned dismissals)
{
    const struct trials *trials = &victim->trials;
    bool is_clean = !dismissals && !victim->fails_at_times && !trials->control_failures &&
                    trials->forced_runs == CLEAN_TRIALS && trials->forced_failures == CLEAN_TRIALS;
    return is_clean || victim->odds >= LEAST_ODDS << (dismissals < MOST_DOUBLINGS ? dismissals
                                                                                  : MOST_DOUBLINGS);
}

static bool is_hopeless(const struct victim *victim, const struct dismissals *past)
{
    const struct trials *trials = &victim->trials;
    if (is_past_proof(victim) && (past->is_flaky || past->lone_controls >= MOST_TRIALS))
        return true;
    return trials->control_runs >= MOST_TRIALS || (trials->control_failures && is_seldom(trials)) ||
           (trials->control_failures >= HOPELESS_CONTROLS &&
            SELDOM * trials->control_failures > trials->control_runs);
}

/* Take one more pair of results, or if the forced run was left out, one more control. */
static void weigh(struct settler *settler, struct victim *victim, const enum result results[2],
                  bool is_sole)
{
    bool is_lone = is_past_proof(victim);
    if ((results[FORCED] == RESULT_NOT_RUN && !is_lone) || results[CONTROL] == RESULT_NOT_RUN)
        return;
    bool forced = result_is_failure(results[FORCED]), control = result_is_failure(results[CONTROL]);
    struct dismissals *past = dismissals_of(settler, victim);
    struct trials *trials = &victim->trials;
    trials->control_runs++;
    trials->control_failures += control;
    past->lone_controls += is_lone;
    if (!is_lone) {
        trials->forced_runs++;
        trials->forced_failures += forced;
        victim->odds *= forced == control ? 1 : forced ? WINNING_FACTOR : LOSING_FACTOR;
    }
    if (is_proven(victim, past->all))
        victim->state = VICTIM_PROVEN;
    else if (is_hopeless(victim, past))
        dismiss(settler, victim, is_sole);
}

/*
 * As many pairs as a clean proof takes. False if no suspicion is open.
 *
 * Runs that are side by side come in no known order, so there are two waves. One is mostly forced
 * runs and one mostly controls, which a test that fails every Nth time cannot fit. Each has one run
 * of the other kind, which a spell of failures would hit too.
 */
static bool run_trials(struct settler *settler, const suspicion_list *suspicions)
{
    struct arena arena = {0};
    VEC(struct trial *) pairs = {0};
    experiment_list waves[2] = {0};
    for (unsigned number = 0; number < CLEAN_TRIALS; number++) {
        VEC_EACH (suspicion, *suspicions) {
            if (!is_open(*suspicion))
                continue;
            struct trial *pair = arena_allocate(&arena, 2, sizeof *pair);
            VEC_PUSH(pairs, pair);
            for (int kind = FORCED; kind <= CONTROL; kind++) {
                pair[kind] = (struct trial){
                    *suspicion, kind,
                    arena_allocate(&arena, (*suspicion)->victims.count, sizeof(enum result))};
                if (kind == CONTROL || wants_forced_runs(*suspicion))
                    VEC_PUSH(waves[kind ^ (number == CLEAN_TRIALS / 2)],
                             experiment_of(&pair[kind]));
            }
        }
    }
    bool has_any = pairs.count;
    experiments_run(settler, &waves[0]);
    experiments_run(settler, &waves[1]);
    VEC_EACH (pair, pairs) {
        struct suspicion *suspicion = (*pair)->suspicion;
        for (size_t i = 0; i < suspicion->victims.count; i++) {
            if (suspicion->victims.items[i].state == VICTIM_OPEN)
                weigh(settler, &suspicion->victims.items[i],
                      (enum result[]){(*pair)[FORCED].results[i], (*pair)[CONTROL].results[i]},
                      suspicion->victims.count == 1);
        }
    }
    VEC_FREE(pairs);
    arena_free(&arena);
    return has_any;
}

/* It may be only another victim that has read the secret, so try without the others. */
static void quote_alone(struct settler *settler, const struct suspicion *suspicion,
                        struct victim *victim)
{
    struct schedule alone = {0};
    struct map tests = {0};
    schedule_append(&alone, &suspicion->forced);
    keep_tests_of(&tests, victim);
    schedule_narrow(&alone, &tests);
    struct rerun *rerun = alone.parties.count < suspicion->forced.parties.count
                              ? settler_run(settler, &alone, 1, LIMIT_SHORT)
                              : NULL;
    if (rerun && rerun_result(rerun, victim->test) == RESULT_FAILED)
        quote(settler, victim, rerun);
    settler_release(settler, rerun);
    schedule_free(&alone);
    map_free(&tests);
}

static void pass_verdicts(struct settler *settler, const struct suspicion *suspicion,
                          struct victim *victim)
{
    struct arena *arena = &settler->image->model->arena;
    if (victim->is_unproven && !dismissals_of(settler, victim)->is_flaky)
        victim_leave_unexplained(
            victim, arena_format(
                        &settler->arena,
                        "%s failed in only %u of %u runs of one order, too few to tell from chance",
                        victim_name(victim), victim->trials.forced_failures + 1,
                        victim->trials.forced_runs + 1));
    if (victim->state == VICTIM_PROVEN && victim->fails_at_times && victim->culprits.count > 1) {
        victim_leave_unexplained(victim,
                                 arena_format(&settler->arena,
                                              "%s fails only at times in one order, and no control "
                                              "could tell which of its changes matters",
                                              victim_name(victim)));
        return;
    }
    if (victim->state == VICTIM_PROVEN && victim->quote.is_withheld)
        quote_alone(settler, suspicion, victim);
    VEC_EACH (culprit, victim->culprits) {
        struct verdict *verdict = culprit->verdict;
        if (victim->state == VICTIM_OPEN)
            settler_leave_untried(settler, verdict, culprit->witness, DOUBT_POSSIBLE_READ);
        if (victim->state != VICTIM_PROVEN || !culprit->matters)
            continue;
        if (victim->doubt && !victim->damage.count) {
            verdict_leave_open(verdict, culprit->witness, DOUBT_POSSIBLE_READ, victim->doubt);
            continue;
        }
        char *message = victim->quote.is_withheld
                            ? must_copy(victim->quote.text)
                            : settler->runner->mask(settler->runner, settler->image,
                                                    verdict->resource, victim->quote.text);
        struct failure failure = {.test = victim->test,
                                  .message = arena_text(arena, message),
                                  .hangs = victim->hangs,
                                  .needs_leftover = suspicion->harmless.parties.count &&
                                                    verdict->race_kind == RACE_LEAK,
                                  .trials = victim->trials,
                                  .damage = victim->damage,
                                  .changes_files = victim->changes_files};
        verdict_note_failure(verdict, failure, culprit->witness, &suspicion->forced);
        free(message);
    }
}

/* False if one that is already TAKEN may make SUSPICION needless. A test that fails only in a crowd
 * may do so by chance, whatever the race, and one crowd is enough to show that. */
static bool claim_victims(struct map *taken, const struct suspicion *suspicion)
{
    for (int claims = 0; claims < 2; claims++) {
        VEC_EACH (victim, suspicion->victims) {
            VEC_EACH (culprit, victim->culprits) {
                const void *key[] = {suspicion->seeks_new_races ? NULL : victim->test,
                                     culprit->verdict};
                if (suspicion->needs_crowd)
                    key[0] = victim->test, key[1] = NULL;
                if (claims)
                    set_add_key(taken, key, sizeof key);
                else if (victim->state == VICTIM_OPEN && map_get(taken, key, sizeof key))
                    return false;
            }
        }
    }
    return true;
}

static void drop_needless_victims(struct settler *settler, struct suspicion *suspicion)
{
    VEC_EACH (victim, suspicion->victims) {
        bool is_new = false, has_cause = false;
        VEC_EACH (culprit, victim->culprits) {
            is_new |= !suspicion_knows(suspicion, victim, culprit);
            has_cause |= suspicion->is_deep && victim_is_known(victim, culprit);
        }
        if (!is_new || has_cause ||
            dismissals_of(settler, victim)->hopeless >= HOPELESS_DISMISSALS ||
            (settler->options->only_test &&
             (!victim->test || strcmp(victim->test, settler->options->only_test) != 0)))
            victim->state = VICTIM_DISMISSED;
    }
}

/* Two victims may have failed through each other, over a port or a file, so each is tried alone. */
static void retry_alone(struct settler *settler, const struct suspicion *suspicion)
{
    VEC_EACH (victim, suspicion->victims) {
        if (victim->is_tried_alone_next && suspicion->victims.count > 1)
            suspicion_single_out(settler, suspicion, victim);
    }
}

/* Try the suspicions that do not overlap, and leave the others waiting. */
static void blame_some(struct settler *settler)
{
    suspicion_list chosen = {0};
    struct map taken = {0};
    size_t left = 0;
    VEC_EACH (each, settler->suspicions) {
        struct suspicion *suspicion = *each;
        drop_needless_victims(settler, suspicion);
        if (claim_victims(&taken, suspicion))
            VEC_PUSH(chosen, suspicion);
        else
            settler->suspicions.items[left++] = suspicion;
    }
    settler->suspicions.count = left;
    tasks_run(settler->tasks, chosen.count, prepare, &(struct batch){settler, chosen});
    left = 0;
    VEC_EACH (suspicion, chosen) {
        if ((*suspicion)->needs_crowd)
            VEC_PUSH(settler->suspicions, *suspicion);
        else
            chosen.items[left++] = *suspicion;
    }
    chosen.count = left;
    while (settler->stop == RUN_MADE && run_trials(settler, &chosen))
        continue;
    VEC_EACH (suspicion, chosen) {
        VEC_EACH (victim, (*suspicion)->victims)
            pass_verdicts(settler, *suspicion, victim);
        retry_alone(settler, *suspicion);
        suspicion_free(*suspicion);
    }
    VEC_FREE(chosen);
    map_free(&taken);
}

void experiments_run_and_blame(struct settler *settler, experiment_list *experiments)
{
    experiments_run(settler, experiments);
    while (settler->suspicions.count)
        blame_some(settler);
}
