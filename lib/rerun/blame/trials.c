#include "rerun/blame/trials.h"

#include "rerun/blame/culprits.h"
#include "rerun/experiment.h"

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

bool trials_show_chance(struct settler *settler, const struct victim *victim)
{
    return dismissals_of(settler, victim)->is_flaky;
}

bool trials_seem_futile(struct settler *settler, const struct victim *victim)
{
    return dismissals_of(settler, victim)->hopeless >= HOPELESS_DISMISSALS;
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
            victim_note_failure(settler, victim, rerun);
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
                                                suspicion_needs_value(suspicion) ||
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

typedef VEC(struct trial *) trial_list;

static struct trial *add_pair(struct arena *arena, struct suspicion *suspicion, trial_list *pairs)
{
    struct trial *pair = arena_allocate(arena, 2, sizeof *pair);
    for (int kind = FORCED; kind <= CONTROL; kind++)
        pair[kind] = (struct trial){
            suspicion, kind, arena_allocate(arena, suspicion->victims.count, sizeof(enum result))};
    VEC_PUSH(*pairs, pair);
    return pair;
}

/* They may be slow, so more go side by side each time. */
static unsigned lone_controls_due(const struct suspicion *suspicion)
{
    unsigned due = 0;
    VEC_EACH (victim, suspicion->victims) {
        unsigned runs = victim->trials.control_runs;
        if (victim->state == VICTIM_OPEN && !is_past_proof(victim))
            return 0;
        if (victim->state == VICTIM_OPEN)
            due = 3 * runs < MOST_TRIALS ? 2 * runs : MOST_TRIALS - runs;
    }
    return due;
}

/*
 * Runs that are side by side come in no known order, so there are two waves. One is mostly forced
 * runs and one mostly controls, which a test that fails every Nth time cannot fit. Each has one run
 * of the other kind, which a spell of failures would hit too.
 */
bool trials_run(struct settler *settler, const suspicion_list *suspicions)
{
    struct arena arena = {0};
    trial_list pairs = {0};
    experiment_list waves[2] = {0};
    for (unsigned number = 0; number < MOST_TRIALS; number++) {
        VEC_EACH (suspicion, *suspicions) {
            unsigned lone = lone_controls_due(*suspicion);
            if (!suspicion_is_open(*suspicion) || number >= (lone ? lone : CLEAN_TRIALS))
                continue;
            struct trial *pair = add_pair(&arena, *suspicion, &pairs);
            for (int kind = lone ? CONTROL : FORCED; kind <= CONTROL; kind++)
                VEC_PUSH(waves[lone ? 0 : kind ^ (number == CLEAN_TRIALS / 2)],
                         experiment_of(&pair[kind]));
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
