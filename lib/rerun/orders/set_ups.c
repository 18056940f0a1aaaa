/* What a Once sets is safe for the tests that call it first, and a race for any other. */
#include "rerun/blame.h"
#include "rerun/guard_name.h"
#include "rerun/orders/needs.h"
#include "rerun/orders/orders.h"
#include "rerun/orders/rivalry.h"

struct user {
    struct set_up *set_up;
    const struct party *test;
    use_list uses;
    bool is_settled;
};

/* One call of a Once. */
struct set_up {
    const struct touch *last_write;
    struct map writes; /* by history */
    VEC(struct user *) users;
    struct map users_by_test;
};

struct audience {
    struct user *const *users;
    size_t count;
};

static const struct touch *write_of(const struct user *user, const struct use *use)
{
    return map_get(&user->set_up->writes, &use->history, sizeof(struct history *));
}

static const struct touch *first_touch(const struct use *use)
{
    VEC_EACH (touch, use->touches) {
        if (touch_is_own(*touch) && !(*touch)->is_unlikely && !access_is_presumed((*touch)->access))
            return *touch;
    }
    return NULL;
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
    const struct audience *audience = experiment->context;
    const struct access *point = outcomes[0].pause.point;
    struct suspicion *suspicion = NULL;
    for (size_t i = 0; point && i < audience->count; i++) {
        struct user *user = audience->users[i];
        const struct outcome *own = &outcomes[i + 1];
        bool was_outside = false;
        VEC_EACH (recorded, user->uses) {
            const struct use *use = rerun_use(rerun, own, (*recorded)->history->name);
            const struct touch *first = use ? first_touch(use) : NULL;
            if (!first || !pause_holds(&outcomes[0].pause, first->access))
                continue;
            was_outside = true;
            if (own->result != RESULT_FAILED || !(*recorded)->dependence)
                continue;
            suspicion =
                suspicion ? suspicion : suspicion_new(settler, &experiment->schedule, rerun);
            suspicion_accuse(suspicion, user->test->name, verdict_of(settler, *recorded),
                             witness_of(user, *recorded), 0);
        }
        if (!was_outside && own->waking.lead == outcomes && guard_is_one_way(rerun, &own->waking))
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

/* Alone, a test that calls the Once makes the set-up itself. */
static void conclude_alone(struct settler *settler, const struct experiment *experiment,
                           const struct rerun *rerun, const struct outcome *outcomes)
{
    struct user *user = experiment->context;
    need_list needs = {0};
    note_guard(settler, user, "a Once");
    VEC_EACH (recorded, user->uses) {
        const struct history *history = (*recorded)->history;
        const struct resource *resource =
            rerun->image ? image_resource(rerun->image, history->name) : NULL;
        const struct use *use = rerun_use(rerun, outcomes, history->name);
        const struct touch *first = use ? first_touch(use) : NULL;
        bool is_outside =
            use ? first && (!use->set_up || first->access->seq < use->set_up->access->seq)
                : resource || touch_is_possible(witness_of(user, *recorded).other);
        if (!is_outside)
            continue;
        note_outsider(settler, user, *recorded, use ? use : *recorded);
        if ((*recorded)->dependence && result_is_failure(outcomes->result))
            VEC_PUSH(needs, (struct need){write_of(user, *recorded), *recorded, true});
    }
    needs_accuse(settler, rerun, needs.items, needs.count);
    VEC_FREE(needs);
}

static void pause_in_once(struct settler *settler, const struct set_up *set_up)
{
    const struct touch *write = set_up->last_write;
    experiment_list experiments = {0};
    for (size_t first = 0; first < set_up->users.count; first += MOST_RIVALS) {
        size_t left = set_up->users.count - first;
        struct audience audience = {set_up->users.items + first,
                                    left < MOST_RIVALS ? left : MOST_RIVALS};
        struct experiment experiment = {
            .resource = write->name,
            .description = DESCRIBE_ORDER(settler, "%s paused in the Once that sets %s",
                                          write->test->name, write->name),
            .is_alone = true,
            .conclude = conclude_pause,
            .context = arena_copy(&settler->arena, &audience, 1, sizeof audience)};
        struct schedule *schedule = &experiment.schedule;
        uint32_t lead = schedule_add_party(schedule, NEW_GROUP, write->test), rest = NEW_GROUP;
        for (size_t i = 0; i < audience.count; i++)
            rest = schedule_add_party(schedule, rest, audience.users[i]->test);
        schedule_add_step(schedule, lead,
                          step_after(settler->races->locksets, write->access, write->name, false));
        schedule_run_to_end(schedule, rest);
        schedule_run_to_end(schedule, lead);
        VEC_PUSH(experiments, experiment);
    }
    if (settler->races->tests_overlap)
        experiments_run_and_blame(settler, &experiments);
    VEC_EACH (experiment, experiments)
        schedule_free(&experiment->schedule);
    VEC_FREE(experiments);
}

static void settle_set_up(struct settler *settler, struct set_up *set_up)
{
    pause_in_once(settler, set_up);
    experiment_list experiments = {0};
    VEC_EACH (user, set_up->users) {
        if ((*user)->is_settled)
            continue;
        struct experiment experiment = {
            .resource = set_up->last_write->name,
            .description = DESCRIBE_ORDER(settler, "%s ran alone, before any Once had set %s",
                                          (*user)->test->name, set_up->last_write->name),
            .is_alone = true,
            .conclude = conclude_alone,
            .context = *user};
        schedule_add_turn(&experiment.schedule, (*user)->test);
        VEC_PUSH(experiments, experiment);
    }
    experiments_run_and_blame(settler, &experiments);
    VEC_EACH (user, set_up->users) {
        for (size_t i = 0; !(*user)->is_settled && i < (*user)->uses.count; i++) {
            const struct use *use = (*user)->uses.items[i];
            settler_leave_untried(settler, verdict_of(settler, use), witness_of(*user, use),
                                  DOUBT_ONCE);
        }
        VEC_FREE((*user)->uses);
    }
    VEC_FREE(set_up->users);
    map_free(&set_up->writes);
    map_free(&set_up->users_by_test);
}

static void add_write(struct settler *settler, struct set_up *set_up, const struct use *setter)
{
    const struct touch *write = setter->set_up;
    if (!set_up->last_write || set_up->last_write->access->seq < write->access->seq)
        set_up->last_write = write;
    *map_place(&set_up->writes, &setter->history, sizeof(struct history *)) = setter->set_up;
    VEC_EACH (use, setter->history->uses) {
        const struct party *test = (*use)->test;
        if (*use == setter || !first_touch(*use) || !settler_wants_tests(settler, NULL, test))
            continue;
        void **place = map_place(&set_up->users_by_test, &test, sizeof(struct party *));
        if (!*place) {
            *place = arena_copy(&settler->arena, &(struct user){.set_up = set_up, .test = test}, 1,
                                sizeof(struct user));
            VEC_PUSH(set_up->users, *place);
        }
        VEC_PUSH(((struct user *)*place)->uses, *use);
    }
}

void settle_set_ups(struct settler *settler)
{
    VEC(struct set_up *) all = {0};
    struct map by_call = {0};
    VEC_EACH (history, settler->races->histories.all) {
        for (size_t i = 0; settler_wants_history(settler, *history) && i < (*history)->uses.count;
             i++) {
            const struct use *use = (*history)->uses.items[i];
            if (!use->set_up || (*history)->resting == (*history)->initial)
                continue;
            uint64_t call =
                traits_once_call(locksets_traits(settler->races->locksets), use->set_up->access);
            void **place = map_place(&by_call, &call, sizeof call);
            if (!*place) {
                *place = arena_allocate(&settler->arena, 1, sizeof(struct set_up));
                VEC_PUSH(all, *place);
            }
            add_write(settler, *place, use);
        }
    }
    VEC_EACH (set_up, all)
        settle_set_up(settler, *set_up);
    VEC_FREE(all);
    map_free(&by_call);
}
