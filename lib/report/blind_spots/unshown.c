#include "report/blind_spots/unshown.h"

#include "report/blind_spots/assurance.h"
#include "report/texts.h"

enum {
    MOST_COMPARISONS = 100000
};

/* Its test's first write, if that left the variable as the machine had it. */
static const struct touch *find_idle_write(const struct use *use)
{
    VEC_EACH (touch, use->touches) {
        const struct access *access = (*touch)->access;
        if (touch_writes(*touch, false))
            return !touch_is_set_up(*touch) && access->value == use->history->initial ? *touch
                                                                                      : NULL;
    }
    return NULL;
}

/* Whether a test would find WRITE's value in place of the machine's, if the two differed. */
static bool would_reach_a_reader(const struct races *races, const struct history *history,
                                 const struct touch *write, size_t *comparisons)
{
    struct pairing pairing = races_pairing(races, false);
    VEC_EACH (use, history->uses) {
        if (!(*use)->dependence || (*use)->dependence->is_unlikely ||
            touch_is_possible((*use)->dependence) || (*use)->test == write->test)
            continue;
        struct touch elsewhere = *(*use)->dependence;
        elsewhere.expected[false] = VALUE_UNKNOWN;
        if (++*comparisons > MOST_COMPARISONS)
            return true;
        /* A doubt about a lock is left out, or a correct suite would have the note by chance. */
        if (pairs_judge(&pairing, write, &elsewhere, false).state == PAIR_RACING)
            return true;
    }
    return false;
}

static bool is_masked(const struct races *races, const struct history *history)
{
    size_t comparisons = 0;
    VEC_EACH (use, history->uses) {
        const struct touch *write = find_idle_write(*use);
        if (write && would_reach_a_reader(races, history, write, &comparisons))
            return true;
    }
    return false;
}

static bool is_changed_by_a_test(const struct history *history)
{
    VEC_EACH (touch, history->touches) {
        if ((*touch)->test && touch_writes(*touch, false) &&
            (*touch)->access->value != history->initial)
            return true;
    }
    return false;
}

/* Whether nothing but their order may have kept two threads' uses of it from being a race. */
static bool rests_on_order(const struct races *races, const struct history *history)
{
    const lock_list *guards = map_get(&races->guards, &history, sizeof(struct history *));
    bool is_shared = false, is_changed = false;
    VEC_EACH (touch, history->touches) {
        is_shared |= (*touch)->access->thread->id != history->touches.items[0]->access->thread->id;
        is_changed |= (*touch)->access->kind == ACCESS_KIND_WRITE;
    }
    return is_shared && is_changed && !(guards && guards->count);
}

/* In a handshake a condition is order for good. As a gate, it is order only for this run. */
static void assess_conditions(struct report *report, const struct races *races,
                              const struct map *reported)
{
    text_list list = {0};
    if (!(races->image->host & HOST_SIGNALS_IN_TURN) || races->image->host & HOST_RUST)
        return;
    VEC_EACH (history, races->histories.all) {
        if (!map_get(reported, history, sizeof(struct history *)) &&
            rests_on_order(races, *history))
            VEC_PUSH(list, (*history)->name);
    }
    struct texts names = describe_texts(&report->arena, &list);
    if (names.count)
        assurance_limit(report, LISTED,
                        "threads of %s wake each other in turn through a condition variable, which "
                        "was taken as their order; if it serves as a lock, a race on %s may be "
                        "hidden, so check that it is held at each use",
                        path_base(races->image->executable),
                        texts_resources(&report->arena, &names));
}

static struct map find_reported(const struct recording *recording)
{
    struct map reported = {0};
    VEC_EACH (race, recording->races) {
        const struct verdict *verdict = recording_verdict(recording, *race);
        if (!verdict || (verdict->kind != VERDICT_GUARDED && verdict->kind != VERDICT_UNNOTICED))
            *map_place(&reported, &(*race)->history, sizeof(struct history *)) = recording->model;
    }
    return reported;
}

void unshown_gather(struct report *report, const struct recording *recording)
{
    struct arena *arena = &report->arena;
    struct map reported = find_reported(recording);
    text_list masked = {0}, untried = {0};
    VEC_EACH (races, recording->images) {
        assess_conditions(report, *races, &reported);
        VEC_EACH (history, (*races)->histories.all) {
            if ((*races)->image->tests.count < 2 ||
                map_get(&reported, history, sizeof(struct history *)))
                continue;
            if (resource_is_variable((*history)->name) && is_masked(*races, *history))
                VEC_PUSH(masked, (*history)->name);
            else if (!recording->is_settled && is_changed_by_a_test(*history))
                VEC_PUSH(untried, (*history)->name);
        }
    }
    report->masked = texts_unite(arena, report->masked, describe_texts(arena, &masked));
    report->untried = texts_unite(arena, report->untried, describe_texts(arena, &untried));
    map_free(&reported);
}

void unshown_explain_masked(struct report *report)
{
    struct arena *arena = &report->arena;
    if (report->masked.count)
        VEC_PUSH(
            report->notes,
            arena_format(arena,
                         "a test removes or sets %s to no effect here, but would race where the "
                         "environment differs; see that with `%s=x envrace run -- %s`",
                         texts_phrase(arena, &report->masked, report->masked.count),
                         report->masked.items[0], report->runs.items[0].command));
}

void unshown_explain_untried(struct report *report)
{
    struct arena *arena = &report->arena;
    if (report->untried.count)
        VEC_PUSH(report->notes,
                 arena_format(arena,
                              "tests change %s, and one trace cannot show a lock that is dropped "
                              "before a change is undone, a value that is cached by hand, or all "
                              "that a child reads; `envrace run -- %s` tries those",
                              texts_resources(arena, &report->untried),
                              report->runs.items[0].command));
}
