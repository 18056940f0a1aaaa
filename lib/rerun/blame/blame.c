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
    MOST_TRIALS = 32,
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
    unsigned hopeless; /* it failed every control */
};

static struct dismissals *dismissals_of(struct settler *settler, const struct victim *victim)
{
    void **place = map_place(&settler->dismissals, &victim->test, sizeof victim->test);
    if (!*place)
        *place = arena_allocate(&settler->arena, 1, sizeof(struct dismissals));
    return *place;
}

static void quote(const struct settler *settler, struct victim *victim, const struct rerun *rerun)
{
    free(victim->quote.text);
    victim->quote = quote_failure(settler->image, rerun, victim->test);
}

/* Whether the order fails again in a process of its own, as a replay will run it. */
static bool fails_again(struct settler *settler, struct suspicion *suspicion,
                        const struct schedule *schedule)
{
    struct rerun *rerun =
        settler_run(settler, schedule, 1, suspicion->hangs ? LIMIT_SHORT : LIMIT_SURE);
    bool failed = false;
    VEC_EACH (victim, suspicion->victims) {
        victim->results[FORCED] = rerun ? rerun_result(rerun, victim->test) : RESULT_NOT_RUN;
        if (victim->state != VICTIM_OPEN || !result_is_failure(victim->results[FORCED]))
            continue;
        failed = true;
        quote(settler, victim, rerun);
        victim->damage = rerun_damage_by(rerun, victim->test, &settler->image->model->arena);
        const struct party *test = victim->test ? image_test(settler->image, victim->test) : NULL;
        victim->doubt =
            rerun->execution.hindrance.what ? worlds_doubt(&settler->worlds, test) : NULL;
        victim->changes_files = rerun->execution.changes_files;
        victim->hangs = victim->results[FORCED] == RESULT_UNENDED && rerun->execution.timed_out;
    }
    settler_release(settler, rerun);
    return failed;
}

static void keep_test(struct map *tests, const char *name)
{
    if (name)
        *map_place(tests, name, strlen(name)) = tests;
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

/* Leave only the victims that fail again, with as few tests as can be, and their culprits marked.
 */
static void prepare(struct settler *settler, struct suspicion *suspicion)
{
    companions_add_unaccused(suspicion);
    struct schedule whole = suspicion->forced;
    suspicion->forced = (struct schedule){0};
    schedule_append(&suspicion->forced, &whole);
    narrow(suspicion, &suspicion->forced);
    settler->resource = suspicion->hidden.items[0].resource;
    bool fails = culprits_may_be_new(settler, suspicion);
    if (fails && !fails_again(settler, suspicion, &suspicion->forced)) {
        fails = whole.parties.count > suspicion->forced.parties.count &&
                fails_again(settler, suspicion, &whole);
        struct schedule narrowed = suspicion->forced;
        suspicion->forced = whole;
        whole = narrowed;
    }
    schedule_free(&whole);
    VEC_EACH (victim, suspicion->victims) {
        if (settler->stop == RUN_MADE && (!fails || !result_is_failure(victim->results[FORCED])))
            victim->state = VICTIM_DISMISSED;
    }
    culprits_find(settler, suspicion);
}

static void take_results(struct suspicion *suspicion, const struct experiment *experiment,
                         const struct rerun *rerun, int trial)
{
    VEC_EACH (victim, suspicion->victims) {
        enum result result = rerun_result(rerun, victim->test);
        if (trial == FORCED && result_is_failure(result))
            rerun_keep_repeated(rerun, victim->test, &victim->damage);
        bool says_nothing = result == RESULT_POISONED || result == RESULT_NOT_RUN;
        /* Another order in the same process may be the reason. */
        suspicion->is_alone |= says_nothing && victim->state == VICTIM_OPEN;
        victim->results[trial] = says_nothing && !experiment->is_alone ? RESULT_NOT_RUN
                                 : says_nothing && trial == FORCED     ? RESULT_PASSED
                                 : says_nothing                        ? RESULT_FAILED
                                                                       : result;
    }
}

static void conclude_forced(struct settler *settler, const struct experiment *experiment,
                            const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)settler, (void)outcomes;
    take_results(experiment->context, experiment, rerun, FORCED);
}

static void conclude_control(struct settler *settler, const struct experiment *experiment,
                             const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)settler, (void)outcomes;
    take_results(experiment->context, experiment, rerun, CONTROL);
}

static bool is_open(const struct suspicion *suspicion)
{
    VEC_EACH (victim, suspicion->victims) {
        if (victim->state == VICTIM_OPEN)
            return true;
    }
    return false;
}

static void run_trial(struct settler *settler, const suspicion_list *suspicions, int trial)
{
    experiment_list experiments = {0};
    VEC_EACH (each, *suspicions) {
        struct suspicion *suspicion = *each;
        if (!is_open(suspicion))
            continue;
        struct experiment experiment = {
            .resource = suspicion->hidden.items[0].resource,
            .is_alone = suspicion->is_alone || suspicion->harmless.parties.count ||
                        suspicion->blind.ordinal,
            .expects_hang = suspicion->hangs && trial == FORCED,
            .conclude = trial == FORCED ? conclude_forced : conclude_control,
            .context = suspicion};
        if (trial == FORCED)
            schedule_append(&experiment.schedule, &suspicion->forced);
        else
            culprits_control(suspicion, &experiment.schedule);
        VEC_PUSH(experiments, experiment);
    }
    experiments_run(settler, &experiments);
}

static void dismiss(struct settler *settler, struct victim *victim, bool is_sole)
{
    const struct trials *trials = &victim->trials;
    struct dismissals *dismissals = dismissals_of(settler, victim);
    victim->state = VICTIM_DISMISSED;
    victim->failed_control = trials->control_failures;
    dismissals->all++;
    dismissals->hopeless += is_sole && trials->control_failures == trials->control_runs;
    if (trials->control_failures || trials->forced_failures < 2)
        return;
    VEC_EACH (culprit, victim->culprits) {
        if (culprit->matters)
            verdict_leave_open(culprit->verdict, culprit->witness, DOUBT_POSSIBLE_READ,
                               arena_format(&settler->arena,
                                            "%s failed in only %u of %u runs of one order, too few "
                                            "to tell from chance",
                                            victim->test ? victim->test : "the program",
                                            trials->forced_failures, trials->forced_runs));
    }
}

static void weigh(struct settler *settler, struct victim *victim, bool is_sole)
{
    if (victim->results[FORCED] == RESULT_NOT_RUN || victim->results[CONTROL] == RESULT_NOT_RUN)
        return;
    bool forced = result_is_failure(victim->results[FORCED]);
    bool control = result_is_failure(victim->results[CONTROL]);
    struct trials *trials = &victim->trials;
    unsigned runs = trials->control_runs = ++trials->forced_runs;
    trials->forced_failures += forced;
    trials->control_failures += control;
    victim->odds *= forced == control ? 1 : forced ? WINNING_FACTOR : LOSING_FACTOR;

    unsigned dismissals = dismissals_of(settler, victim)->all;
    bool is_clean = !dismissals && trials->forced_failures == runs && !trials->control_failures;
    if ((is_clean && runs == CLEAN_TRIALS) ||
        victim->odds >= LEAST_ODDS << (dismissals < MOST_DOUBLINGS ? dismissals : MOST_DOUBLINGS))
        victim->state = VICTIM_PROVEN;
    else if (runs == MOST_TRIALS || runs - trials->forced_failures >= 2 + runs / 4 ||
             (trials->control_failures >= HOPELESS_CONTROLS && 2 * trials->control_failures > runs))
        dismiss(settler, victim, is_sole);
}

static void run_trials(struct settler *settler, const suspicion_list *suspicions)
{
    bool any_open = true;
    for (unsigned pair = 0; any_open && settler->stop == RUN_MADE; pair++) {
        /* The Thue-Morse order keeps a test that fails every Nth time from fitting the pattern. */
        int first = __builtin_parity(pair) ? FORCED : CONTROL;
        run_trial(settler, suspicions, first);
        run_trial(settler, suspicions, first == FORCED ? CONTROL : FORCED);
        any_open = false;
        VEC_EACH (suspicion, *suspicions) {
            VEC_EACH (victim, (*suspicion)->victims) {
                if (victim->state == VICTIM_OPEN && settler->stop == RUN_MADE)
                    weigh(settler, victim, (*suspicion)->victims.count == 1);
            }
            any_open |= is_open(*suspicion);
        }
    }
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

/* False if one that is already TAKEN may make SUSPICION needless. */
static bool claim_victims(struct map *taken, const struct suspicion *suspicion)
{
    for (int claims = 0; claims < 2; claims++) {
        VEC_EACH (victim, suspicion->victims) {
            VEC_EACH (culprit, victim->culprits) {
                const void *key[] = {suspicion->seeks_new_races ? NULL : victim->test,
                                     culprit->verdict};
                if (claims)
                    *map_place(taken, key, sizeof key) = taken;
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
        bool is_new = false;
        VEC_EACH (culprit, victim->culprits)
            is_new |= !suspicion_knows(suspicion, victim, culprit);
        if (!is_new || dismissals_of(settler, victim)->hopeless >= HOPELESS_DISMISSALS ||
            (settler->options->only_test &&
             (!victim->test || strcmp(victim->test, settler->options->only_test) != 0)))
            victim->state = VICTIM_DISMISSED;
    }
}

/* Two victims may have failed through each other, over a port or a file, so each is tried alone. */
static void retry_alone(struct settler *settler, const struct suspicion *suspicion)
{
    VEC_EACH (victim, suspicion->victims) {
        if (victim->failed_control && suspicion->victims.count > 1)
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
    VEC_EACH (suspicion, chosen) {
        if (is_open(*suspicion))
            prepare(settler, *suspicion);
    }
    run_trials(settler, &chosen);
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
