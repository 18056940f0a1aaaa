/*
 * A thread is paused after a write, and another that takes the same lock tries to get in before its
 * next access. Threads may well mean the latest write to win, so only a failure makes that a race.
 */
#include "rerun/blame/blame.h"
#include "rerun/threads/threads.h"

enum {
    ALIKE = 2 /* of one place; one of two threads or values differs from any other */
};

/* A locked touch, and its thread's next one, or NULL. */
struct gap {
    const struct touch *touch;
    const struct touch *next;
};

typedef VEC(struct gap) gap_list;

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    const struct question *question = &experiment->question;
    const struct access *write = outcomes[0].pause.point, *other = outcomes[1].pause.point;
    const struct history *history = histories_find(&rerun->histories, experiment->resource);
    if (!write || !other || !history || !result_is_failure(outcomes[0].result))
        return;
    VEC_EACH (touch, history->touches) {
        const struct access *access = (*touch)->access;
        if (access->thread == write->thread && access->seq > write->seq && access->seq < other->seq)
            return;
    }
    suspicion_accuse(suspicion_new(settler, &experiment->schedule, rerun),
                     outcomes[0].scheduled->test, question->verdict, question->witness,
                     prior_before(settler, rerun, history->name, write->seq));
}

static struct experiment experiment_of(struct settler *settler, const struct history *history,
                                       struct gap gap, const struct touch *other)
{
    struct witness witness = touch_writes(other, true) ? (struct witness){other, gap.next, true}
                                                       : (struct witness){gap.touch, other, true};
    struct experiment experiment = {.resource = history->name,
                                    .question = {settler_verdict(settler, RACE_VALUE, history),
                                                 witness, DOUBT_LOCK_SPAN,
                                                 .is_clear_as_recorded = true},
                                    .conclude = conclude};
    const struct touch *ends[] = {gap.touch, other};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        schedule_add_step(
            &experiment.schedule,
            schedule_add_party(&experiment.schedule, NEW_GROUP, touch_party(ends[i], true)),
            step_after(settler->races->locksets, ends[i]->access, experiment.resource, true));
    schedule_run_to_end(&experiment.schedule, 0);
    return experiment;
}

/* A few for each place. */
static gap_list locked_touches(struct settler *settler, const struct history *history)
{
    gap_list all = {0};
    struct map latest = {0}, seen = {0};
    VEC_EACH (each, history->touches) {
        const struct touch *touch = *each;
        const struct access *access = touch->access;
        if (touch->test != access->test || touch_is_possible(touch) || touch_is_set_up(touch))
            continue;
        size_t *index = map_count_of(&latest, access->thread);
        if (*index && all.items)
            all.items[*index - 1].next = touch;
        *index = 0;
        if (!lockset_of(settler->races->locksets, access)->count)
            continue;
        uint64_t key[] = {access_stack_hash(access), (uintptr_t)access->thread};
        size_t *of_place = map_count(&seen, key, sizeof key[0]);
        size_t *of_thread = map_count(&seen, key, sizeof key);
        if (++*of_thread > ALIKE || ++*of_place > ALIKE * (size_t)ALIKE)
            continue;
        VEC_PUSH(all, (struct gap){touch, NULL});
        *index = all.count;
    }
    map_free(&latest);
    map_free(&seen);
    return all;
}

static void add_gaps(struct settler *settler, const struct history *history,
                     experiment_list *experiments)
{
    struct pairing pairing = races_pairing(settler->races, false);
    gap_list all = locked_touches(settler, history);
    struct map tried = {0};
    VEC_EACH (gap, all) {
        for (size_t i = 0; gap->next && touch_writes(gap->touch, true) && i < all.count; i++) {
            const struct touch *other = all.items[i].touch;
            if (gap->touch->test != other->test ||
                !settler_wants_tests(settler, other->test, NULL) ||
                !pairs_judge(&pairing, gap->touch, other, true).lock)
                continue;
            uint64_t key[] = {access_stack_hash(gap->touch->access),
                              access_stack_hash(other->access)};
            if (set_add_key(&tried, key, sizeof key))
                VEC_PUSH(*experiments, experiment_of(settler, history, *gap, other));
        }
    }
    map_free(&tried);
    VEC_FREE(all);
}

void settle_locked_threads(struct settler *settler)
{
    experiment_list experiments = {0};
    VEC_EACH (history, settler->races->histories.all) {
        if (settler_wants_history(settler, *history) && !settler_resource_fails(settler, *history))
            add_gaps(settler, *history, &experiments);
    }
    experiments_run_and_blame(settler, &experiments);
}
