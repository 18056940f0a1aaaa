/*
 * What is set up once is safe for the tests that ask for it first, and a race for any other. A Once
 * makes later callers wait. A set-up by hand may not, or may take its value from the first caller.
 */
#include "rerun/blame/blame.h"
#include "rerun/blame/needs.h"
#include "rerun/blame/suspicion.h"
#include "rerun/guard_name.h"
#include "rerun/probes/probes.h"
#include "rerun/probes/set_up_values.h"
#include "rerun/set_up_writes.h"

struct user {
    struct set_up *set_up;
    const struct party *test;
    use_list uses;
    bool is_settled;
    bool asks; /* it waited for the set-up, or made it itself when alone */
};

/* One call of a Once, or all that one test set up by hand. */
struct set_up {
    bool is_by_hand;
    VEC(const struct use *) setters;
    experiment_list reversals;
    struct map is_reversed; /* by history */
    const struct touch *last_write;
    struct map writes; /* by history */
    VEC(struct user *) users;
    party_list callers; /* of a Once: the other tests that wait for it, whether or not they read */
    struct map users_by_test;
};

static struct user *user_of(const struct set_up *set_up, const struct party *test)
{
    return map_get_of(&set_up->users_by_test, test);
}

static const struct touch *write_of(const struct user *user, const struct use *use)
{
    return map_get_of(&user->set_up->writes, use->history);
}

static const struct touch *first_touch(const struct use *use)
{
    VEC_EACH (touch, use->touches) {
        if (touch_is_own(*touch) && !(*touch)->is_unlikely && !access_is_presumed((*touch)->access))
            return *touch;
    }
    return NULL;
}

/* Any Python test may read anything. Those that a fixture serves are known to get it; but where a
 * function sets up, only running them alone shows which forget to call it. */
static bool is_user_of(const struct set_up *set_up, const struct use *use)
{
    return first_touch(use) ||
           (set_up->is_by_hand && use->dependence && access_is_presumed(use->dependence->access));
}

static struct verdict *verdict_of(struct settler *settler, const struct use *use)
{
    return settler_verdict(settler, use->dependence ? RACE_LEAK : RACE_VALUE, use->history);
}

static struct witness witness_of(const struct user *user, const struct use *use)
{
    return (struct witness){write_of(user, use),
                            use->dependence ? use->dependence : first_touch(use), false};
}

static void note_guard(struct settler *settler, struct user *user, const char *name)
{
    user->is_settled = true;
    VEC_EACH (use, user->uses) {
        verdict_note_guard(settler_verdict(settler, RACE_LEAK, (*use)->history), name);
        verdict_note_guard(settler_verdict(settler, RACE_VALUE, (*use)->history), name);
        verdict_note_guard(settler_verdict(settler, RACE_INHERIT, (*use)->history), name);
    }
}

static void conclude_pause(struct settler *settler, const struct experiment *experiment,
                           const struct rerun *rerun, const struct outcome *outcomes)
{
    struct set_up *set_up = experiment->context;
    const struct access *point = outcomes[0].pause.point;
    struct suspicion *suspicion = NULL;
    for (size_t i = 1; point && i < experiment->schedule.parties.count; i++) {
        const struct outcome *own = &outcomes[i];
        struct user *user = user_of(set_up, settler_test(settler, own));
        bool waits = own->waking.waker == outcomes && guard_is_one_way(rerun, &own->waking);
        if (waits && !user)
            VEC_PUSH(set_up->callers, settler_test(settler, own));
        if (!user)
            continue;
        bool was_outside = false;
        VEC_EACH (recorded, user->uses) {
            const struct use *use = rerun_use(rerun, own, (*recorded)->history->name);
            const struct touch *first = use ? first_touch(use) : NULL;
            if (!first || !pause_holds(&outcomes[0].pause, first->access))
                continue;
            was_outside = true;
            if (!result_is_failure(own->result) || !(*recorded)->dependence)
                continue;
            suspicion =
                suspicion ? suspicion : suspicion_new(settler, &experiment->schedule, rerun);
            suspicion_accuse(
                suspicion, user->test->name, verdict_of(settler, *recorded),
                witness_of(user, *recorded),
                prior_before(settler, rerun, (*recorded)->history->name, outcomes[0].party->began));
        }
        user->asks = !was_outside && waits;
        if (user->asks)
            note_guard(settler, user, guard_name(rerun, own->waking.wake, point));
    }
}

static void note_outsider(struct settler *settler, struct user *user, const struct use *use,
                          const struct use *seen)
{
    struct verdict *verdict = verdict_of(settler, use);
    struct witness witness = witness_of(user, use);
    verdict->orders_tried++;
    /* One that saves and restores the value does not show whether it depends on it. */
    if (touch_is_possible(witness.other) || (seen->dependence && seen->writes)) {
        verdict->met_possibly = true;
        return;
    }
    struct schedule schedule = {0};
    schedule_add_turn(&schedule, witness.write->test);
    schedule_add_turn(&schedule, user->test);
    verdict_note_meeting(verdict, witness, &schedule);
    schedule_free(&schedule);
}

/* Alone, a test that asks for the set-up makes it itself. */
static void conclude_alone(struct settler *settler, const struct experiment *experiment,
                           const struct rerun *rerun, const struct outcome *outcomes)
{
    struct user *user = experiment->context;
    need_list needs = {0};
    struct set_up *set_up = user->set_up;
    note_guard(settler, user, set_up->is_by_hand ? GUARD_SET_UP : "a Once");
    VEC_EACH (recorded, user->uses) {
        const struct history *history = (*recorded)->history;
        const struct resource *resource =
            rerun->image ? image_resource(rerun->image, history->name) : NULL;
        const struct use *use = rerun_use(rerun, outcomes, history->name);
        const struct touch *first = use ? first_touch(use) : NULL;
        if (set_up->is_by_hand && use && use->set_up) {
            /* Its earlier reads may be the set-up's own. If they matter, a reversal fails. */
            void **is_reversed = map_place_of(&set_up->is_reversed, history);
            if ((!user->asks || !*is_reversed) && outcomes->result == RESULT_PASSED)
                set_up_values_add(settler, user->test, write_of(user, *recorded),
                                  &set_up->reversals);
            *is_reversed = outcomes->result == RESULT_PASSED ? set_up : *is_reversed;
            user->asks = true;
            continue;
        }
        const struct touch *read = witness_of(user, *recorded).other;
        bool is_outside =
            use && first_touch(*recorded)
                ? first && (!use->set_up || first->access->seq < use->set_up->access->seq)
                : resource || (read && touch_is_possible(read));
        if (!is_outside)
            continue;
        note_outsider(settler, user, *recorded, use ? use : *recorded);
        if ((*recorded)->dependence && result_is_failure(outcomes->result))
            VEC_PUSH(needs, (struct need){write_of(user, *recorded), *recorded});
    }
    needs_accuse(settler, rerun, &needs);
}

static void pause_in_once(struct settler *settler, struct set_up *set_up)
{
    const struct touch *write = set_up->last_write;
    size_t others = 0;
    VEC_EACH (setter, set_up->setters) {
        VEC_EACH (use, (*setter)->history->uses)
            others = set_up_values_read(*use) ? MOST_IN_CROWD : others;
    }
    party_list users = {0};
    VEC_EACH (test, settler->image->tests) {
        bool is_other = others && *test != write->test && !user_of(set_up, *test);
        others -= is_other;
        if (is_other || user_of(set_up, *test))
            VEC_PUSH(users, *test);
    }
    struct experiment like = {.resource = write->name,
                              .description =
                                  DESCRIBE_ORDER(settler, "%s paused in the Once that sets %s",
                                                 write->test->name, write->name),
                              .is_alone = true,
                              .conclude = conclude_pause,
                              .context = set_up};
    experiment_list experiments = {0};
    experiments_add_crowds(settler, &experiments, like, write->test,
                           step_after(settler->races->locksets, write->access, write->name, false),
                           &users);
    experiments_run_and_blame(settler, &experiments);
}

/* Each other caller of a Once costs a run of every reader, so in a large suite one stands for all.
 */
static void change_maker(struct settler *settler, struct set_up *set_up)
{
    VEC_EACH (user, set_up->users) {
        if ((*user)->asks)
            VEC_PUSH(set_up->callers, (*user)->test);
    }
    VEC_SORT(set_up->callers, compare_party_names);
    for (size_t i = set_up->callers.count, runs = 0; i-- > 0 && runs < MOST_IN_CROWD;) {
        VEC_EACH (setter, set_up->setters) {
            set_up_values_add(settler, set_up->callers.items[i], (*setter)->set_up,
                              &set_up->reversals);
            runs += (*setter)->history->uses.count;
        }
    }
    experiments_run_and_blame(settler, &set_up->reversals);
}

/* ---- Whether a set-up by hand holds the others back until it is made ---- */

static const struct access *first_write_in(const struct use *use)
{
    for (size_t i = 0; use && i < use->touches.count; i++) {
        if (access_sets(use->touches.items[i]->access))
            return use->touches.items[i]->access;
    }
    return NULL;
}

static const struct access *first_set_up(const struct history *history)
{
    VEC_EACH (touch, history->touches) {
        if (touch_is_set_up(*touch))
            return (*touch)->access;
    }
    return NULL;
}

/* The reader went on while the set-up was still to be made. */
static void note_early_read(struct settler *settler, const struct experiment *experiment,
                            const struct rerun *rerun, const struct use *reader,
                            const struct touch *read, enum result result)
{
    const struct use *setter = experiment->context;
    struct verdict *verdict = settler_verdict(
        settler, read->access->kind == ACCESS_KIND_CHILD ? RACE_INHERIT : RACE_VALUE,
        reader->history);
    struct witness witness = {setter->set_up, first_touch(reader), false};
    VEC_EACH (touch, reader->touches) {
        if (access_signature((*touch)->access) == access_signature(read->access))
            witness.other = *touch;
    }
    struct schedule forced = {0};
    struct map tests = {0};
    set_add_text(&tests, setter->test->name);
    set_add_text(&tests, reader->test->name);
    schedule_append(&forced, &experiment->schedule);
    schedule_narrow(&forced, &tests);
    verdict->orders_tried++;
    if (touch_is_possible(read))
        verdict->met_possibly = true;
    else
        verdict_note_meeting(verdict, witness, &forced);
    if (result_is_failure(result)) {
        struct suspicion *suspicion = suspicion_new(settler, &forced, rerun);
        schedule_add_turn(&suspicion->harmless, setter->test);
        schedule_add_turn(&suspicion->harmless, reader->test);
        suspicion_accuse(suspicion, reader->test->name, verdict, witness,
                         prior_before(settler, rerun, verdict->resource, read->access->seq));
    }
    schedule_free(&forced);
    map_free(&tests);
}

/* Whether WRITE's thread stood before it until the others had ended, or were all blocked. */
static bool was_held_before(const struct access *write)
{
    const struct image *image = write->thread->image;
    bool is_at_point = false;
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_scheduler *note = (const void *)image->records[i];
        if (note->head.type != RECORD_SCHEDULER || note->head.thread != write->thread->id ||
            note->head.seq > write->seq)
            continue;
        if (is_at_point && note->event == SCHEDULER_GO)
            return note->detail == GO_TURN || note->detail == GO_STALL;
        is_at_point |= note->event == SCHEDULER_HOLD && note->detail == HOLD_AT_POINT;
    }
    return false;
}

/* Its early read only told it that the set-up was due, and WRITE then happened to come first. */
static bool has_set_up_too(const struct use *reader, const struct access *write, enum result result)
{
    const struct access *own = first_write_in(reader);
    return own && own->value == write->value && result == RESULT_PASSED;
}

static void conclude_gap(struct settler *settler, const struct experiment *experiment,
                         const struct rerun *rerun, const struct outcome *outcomes)
{
    const struct touch *set_up = ((const struct use *)experiment->context)->set_up;
    const struct access *late = first_write_in(rerun_use(rerun, outcomes, set_up->name));
    bool was_held = late && was_held_before(late);
    for (size_t i = 1; i < experiment->schedule.parties.count; i++) {
        const struct use *reader =
            settler_use(settler, settler_test(settler, &outcomes[i]), set_up->name);
        const struct use *use = rerun_use(rerun, &outcomes[i], set_up->name);
        const struct touch *first = use ? first_touch(use) : NULL;
        const struct access *made = use ? first_set_up(use->history) : NULL;
        struct witness witness = {set_up, first_touch(reader), false};
        if (!late || !first || (made == late && first->access->seq > late->seq && !was_held)) {
            if (!was_held)
                verdict_leave_open(verdict_of(settler, reader), witness, DOUBT_ONCE,
                                   arena_format(&settler->arena,
                                                "%s could not be held back just before its set-up",
                                                set_up->test->name));
        } else if (made && made->seq < late->seq && made->value != late->value) {
            struct verdict *verdict = settler_verdict(settler, RACE_VALUE, reader->history);
            verdict_note_meeting(verdict, witness, &experiment->schedule);
            verdict_leave_open(verdict, witness, DOUBT_NONE,
                               "two tests can both make the set-up, each with a value of its own");
        } else if (made == late && first->access->seq < late->seq &&
                   !has_set_up_too(use, late, outcomes[i].result)) {
            note_early_read(settler, experiment, rerun, reader, first, outcomes[i].result);
        }
    }
}

static void add_gaps(struct settler *settler, const struct set_up *set_up, const struct use *setter,
                     experiment_list *experiments)
{
    const struct access *write = first_write_in(setter);
    struct step step = step_before(write, false);
    step.under_std_lock = lockset_has_std_lock(settler->races->locksets, write);
    party_list readers = {0};
    VEC_EACH (use, setter->history->uses) {
        const struct user *user = user_of(set_up, (*use)->test);
        if (user && user->asks && *use != setter && first_touch(*use))
            VEC_PUSH(readers, user->test);
    }
    struct experiment like = {.resource = write->name,
                              .description =
                                  DESCRIBE_ORDER(settler, "%s paused just before it set up %s",
                                                 setter->test->name, write->name),
                              .is_alone = true,
                              .conclude = conclude_gap,
                              .context = (void *)(uintptr_t)setter};
    experiments_add_crowds(settler, experiments, like, setter->test, step, &readers);
}

static void settle_by_hand(struct settler *settler, struct set_up *set_up)
{
    const struct use *first = set_up->setters.items[0];
    /* The readers got the recorded value, but one of them may have failed of it. */
    if (settler->options->command_failed)
        set_up_values_add(settler, first->test, first->set_up, &set_up->reversals);
    experiments_run_and_blame(settler, &set_up->reversals);
    experiment_list gaps = {0};
    for (size_t i = 0; settler->races->tests_overlap && i < set_up->setters.count; i++)
        add_gaps(settler, set_up, set_up->setters.items[i], &gaps);
    experiments_run_and_blame(settler, &gaps);
}

static void settle_set_up(struct settler *settler, struct set_up *set_up)
{
    if (!set_up->is_by_hand && settler->races->tests_overlap)
        pause_in_once(settler, set_up);
    experiment_list experiments = {0};
    VEC_EACH (user, set_up->users) {
        if ((*user)->is_settled)
            continue;
        struct experiment experiment = {
            .resource = set_up->last_write->name,
            .description = DESCRIBE_ORDER(settler, "%s ran alone, before any test had set up %s",
                                          (*user)->test->name, set_up->last_write->name),
            .is_alone = true,
            .conclude = conclude_alone,
            .context = *user};
        experiments_add_turns(&experiments, experiment, (*user)->test, NULL);
    }
    experiments_run_and_blame(settler, &experiments);
    (set_up->is_by_hand ? settle_by_hand : change_maker)(settler, set_up);
    VEC_EACH (user, set_up->users) {
        (*user)->is_settled &= settler->stop == RUN_MADE;
        for (size_t i = 0; !(*user)->is_settled && i < (*user)->uses.count; i++) {
            const struct use *use = (*user)->uses.items[i];
            settler_leave_untried(settler, verdict_of(settler, use), witness_of(*user, use),
                                  DOUBT_ONCE);
        }
        VEC_FREE((*user)->uses);
    }
    VEC_FREE(set_up->users);
    VEC_FREE(set_up->callers);
    VEC_FREE(set_up->setters);
    map_free(&set_up->writes);
    map_free(&set_up->is_reversed);
    map_free(&set_up->users_by_test);
}

static void add_write(struct settler *settler, struct set_up *set_up, const struct use *setter)
{
    const struct touch *write = setter->set_up;
    VEC_PUSH(set_up->setters, setter);
    if (!set_up->last_write || set_up->last_write->access->seq < write->access->seq)
        set_up->last_write = write;
    *map_place_of(&set_up->writes, setter->history) = setter->set_up;
    VEC_EACH (use, setter->history->uses) {
        const struct party *test = (*use)->test;
        if (*use == setter || !is_user_of(set_up, *use) ||
            !settler_wants_tests(settler, NULL, test))
            continue;
        struct user *user = map_need_of(&set_up->users_by_test, test, sizeof *user);
        if (!user->test) {
            *user = (struct user){.set_up = set_up, .test = test};
            VEC_PUSH(set_up->users, user);
        }
        VEC_PUSH(user->uses, *use);
    }
}

void probe_set_ups(struct settler *settler)
{
    VEC(struct set_up *) all = {0};
    struct map by_call = {0};
    VEC_EACH (history, settler->races->histories.all) {
        for (size_t i = 0; settler_wants_history(settler, *history) && i < (*history)->uses.count;
             i++) {
            const struct use *use = (*history)->uses.items[i];
            if (!use->set_up || (*history)->resting == (*history)->initial)
                continue;
            struct traits *traits = locksets_traits(settler->races->locksets);
            bool is_by_hand = !access_is_in_once(settler->races->locksets, use->set_up->access);
            uint64_t call =
                is_by_hand ? (uintptr_t)use->test : traits_once_call(traits, use->set_up->access);
            struct set_up *set_up = map_need(&by_call, &call, sizeof call, sizeof *set_up);
            if (!set_up->setters.count)
                VEC_PUSH(all, set_up);
            set_up->is_by_hand = is_by_hand;
            add_write(settler, set_up, use);
        }
    }
    VEC_EACH (set_up, all)
        settle_set_up(settler, *set_up);
    VEC_FREE(all);
    map_free(&by_call);
}
