#include "rerun/blame/blame.h"

#include "rerun/blame/companions.h"
#include "rerun/blame/culprits.h"
#include "rerun/blame/trials.h"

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
        victim_note_failure(settler, victim, rerun);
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
    bool is_chance = true;
    VEC_EACH (victim, suspicion->victims)
        is_chance &= victim->state != VICTIM_OPEN || trials_show_chance(settler, victim);
    /* It has passed with this view, and controls have shown that it also fails without one. */
    if (is_chance) {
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
    if (suspicion_is_open(suspicion))
        (is_in_crowd ? prepare_with_crowd : prepare_with_fewest)(settler, suspicion);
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
        victim_quote(settler, victim, rerun);
    settler_release(settler, rerun);
    schedule_free(&alone);
    map_free(&tests);
}

static void pass_verdicts(struct settler *settler, const struct suspicion *suspicion,
                          struct victim *victim)
{
    struct arena *arena = &settler->image->model->arena;
    if (victim->is_unproven && !trials_show_chance(settler, victim))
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
                                  .needs_leftover =
                                      suspicion_needs_value(suspicion) &&
                                      (verdict->race_kind == RACE_LEAK || suspicion->needs_order),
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
        bool seems_futile = trials_seem_futile(settler, victim);
        bool always_fails = seems_futile && !worlds_has_passed(&settler->worlds, victim->test);
        suspicion->seems_futile |= seems_futile;
        if (!is_new || has_cause || always_fails ||
            (settler->options->only_test &&
             (!victim->test || strcmp(victim->test, settler->options->only_test) != 0)))
            victim->state = VICTIM_DISMISSED;
    }
}

/* Two victims may have failed through each other, over a port or a file, so each is tried alone. */
static void retry_alone(const struct suspicion *suspicion, suspicion_list *waiting)
{
    VEC_EACH (victim, suspicion->victims) {
        if (victim->is_tried_alone_next && suspicion->victims.count > 1)
            VEC_PUSH(*waiting, suspicion_single_out(suspicion, victim));
    }
}

/* Try the suspicions that do not overlap, and leave the others WAITING. */
static void blame_some(struct settler *settler, suspicion_list *waiting)
{
    suspicion_list chosen = {0};
    struct map taken = {0};
    size_t left = 0;
    VEC_EACH (each, *waiting) {
        struct suspicion *suspicion = *each;
        drop_needless_victims(settler, suspicion);
        if (claim_victims(&taken, suspicion))
            VEC_PUSH(chosen, suspicion);
        else
            waiting->items[left++] = suspicion;
    }
    waiting->count = left;
    tasks_run(settler->tasks, chosen.count, prepare, &(struct batch){settler, chosen});
    left = 0;
    VEC_EACH (suspicion, chosen) {
        if ((*suspicion)->needs_crowd)
            VEC_PUSH(*waiting, *suspicion);
        else
            chosen.items[left++] = *suspicion;
    }
    chosen.count = left;
    while (settler->stop == RUN_MADE && trials_run(settler, &chosen))
        continue;
    VEC_EACH (suspicion, chosen) {
        VEC_EACH (victim, (*suspicion)->victims)
            pass_verdicts(settler, *suspicion, victim);
        retry_alone(*suspicion, waiting);
        suspicion_free(*suspicion);
    }
    VEC_FREE(chosen);
    map_free(&taken);
}

static void sit(struct settler *settler, struct court *court)
{
    if (court->is_in_session)
        return;
    court->is_in_session = true;
    while (court->waiting.count)
        blame_some(settler, &court->waiting);
    court->is_in_session = false;
}

void experiments_run_and_go_on(struct settler *settler, experiment_list *experiments,
                               void (*meanwhile)(void *context), void *context)
{
    struct court court = {.sit = sit, .meanwhile = meanwhile, .context = context};
    experiments_run_before(settler, experiments, &court);
    sit(settler, &court);
    VEC_FREE(court.waiting);
}
