#include "rerun/settle.h"

#include "rerun/harness.h"
#include "rerun/probes/probes.h"
#include "rerun/search/search.h"
#include "rerun/threads/forks.h"
#include "rerun/threads/threads.h"

/* No experiment speaks for RACE: it stays what it was. */
static bool is_beyond_reruns(const struct settler *settler, const struct pair *pair)
{
    return pair->status.doubt == DOUBT_EDITED_BUFFER ||
           (!pair->by_thread && !rerun_harness_of(settler->image));
}

static bool was_tried(const struct verdict *verdict)
{
    return verdict->guard || verdict->reason || verdict->met || verdict->met_possibly ||
           verdict->failures.count;
}

static void conclude_race(struct settler *settler, const struct race *race)
{
    struct verdict *verdict = recording_need_verdict(settler->recording, settler->races, race->kind,
                                                     race->name, race->id);
    const struct pair *worst = &race->pairs.items[0];
    VEC_EACH (pair, race->pairs) {
        if (is_beyond_reruns(settler, pair))
            verdict_leave_open(verdict, (struct witness){0}, pair->status.doubt,
                               "its parties cannot be run again on their own");
    }
    if (!was_tried(verdict) && settler->options->only_test)
        return;
    if (!was_tried(verdict))
        verdict_leave_open(verdict, (struct witness){0}, worst->status.doubt,
                           "no order of its parties could be forced");
    verdict_conclude(verdict, race);
}

/* That a test failed in a forced order and in its controls alike says nothing if it always does. */
static void doubt_if_unrunnable(struct settler *settler, struct verdict *verdict)
{
    const struct history *history = histories_find(&settler->races->histories, verdict->resource);
    const char *doubt = worlds_doubt(&settler->worlds, NULL);
    for (size_t i = 0; history && !doubt && i < history->uses.count; i++)
        doubt = worlds_doubt(&settler->worlds, history->uses.items[i]->test);
    if (doubt && (verdict->met || verdict->met_possibly) && !settler->options->command_failed)
        verdict_leave_open(verdict, (struct witness){0}, DOUBT_POSSIBLE_READ, doubt);
}

/* A failure may have been yet to come when the rerun was ended. */
static void doubt_if_cut_short(const struct settler *settler, struct verdict *verdict)
{
    if (settler->image->is_endless && verdict->met && race_kind_concerns_value(verdict->race_kind))
        verdict_leave_open(verdict, (struct witness){0}, DOUBT_NONE,
                           "the program never exits, so each rerun was ended soon after its order");
}

static void search_tests_and_threads(struct settler *settler)
{
    if (rerun_harness_of(settler->image))
        search_tests(settler);
    /* These are passed over where a test has failed, so they wait to know that. */
    settle_value_pairs(settler);
    settle_thread_failures(settler);
}

/* These have little to tell one another, and so go on side by side. */
static const struct {
    void (*settle)(struct settler *settler);
    bool needs_harness;
} parts[] = {{search_tests_and_threads, false},
             {settle_memory_pairs, false},
             {settle_forks, false},
             {settle_strays, true},
             {probe_set_ups, true},
             {probe_caches, true},
             {probe_unseen_paths, true}};

static void run_part(void *context, size_t part)
{
    struct settler *settler = context;
    if (!parts[part].needs_harness || rerun_harness_of(settler->image))
        parts[part].settle(settler);
}

static void probe_for_facts(void *settler, size_t index)
{
    (index ? probe_lock_owners : probe_what_is_set_up)(settler);
}

static void learn_facts(struct settler *settler)
{
    struct recording *recording = settler->recording;
    size_t set_ups = recording->set_ups.count, owners = recording->facts.count;
    tasks_run(settler->tasks, 2, probe_for_facts, settler);
    if (recording->set_ups.count > set_ups) {
        /* Precedents name values by their writes, and those so far did not know the set-ups. */
        precedents_free(&settler->precedents);
        settler_take_races(settler, recording_apply_facts(recording, settler->image));
        owners = recording->facts.count;
        probe_lock_owners(settler);
    }
    if (recording->facts.count > owners)
        settler_take_races(settler, recording_apply_facts(recording, settler->image));
}

static void settle_image(struct settler *settler)
{
    size_t first_verdict = settler->recording->verdicts.count;
    if (rerun_harness_of(settler->image))
        learn_facts(settler);
    precedents_note(&settler->precedents, settler->races, NULL, settler->options->command_failed);
    tasks_run(settler->tasks, COUNT_OF(parts), run_part, settler);
    for (size_t i = first_verdict; i < settler->recording->verdicts.count; i++) {
        struct verdict *verdict = settler->recording->verdicts.items[i];
        doubt_if_unrunnable(settler, verdict);
        doubt_if_cut_short(settler, verdict);
        verdict->depth = verdict->witnesses.count && verdict->witnesses.items[0].by_thread
                             ? verdict->depth
                             : settler_depth(settler, verdict);
        if (verdict->schedule)
            verdict->world = worlds_choose(&settler->worlds, verdict->schedule);
    }
    VEC_EACH (race, settler->races->all) {
        if (settler_wants_race(settler, *race))
            conclude_race(settler, *race);
    }
    for (size_t i = first_verdict; i < settler->recording->verdicts.count; i++) {
        struct verdict *verdict = settler->recording->verdicts.items[i];
        /* A race that the owners' locks had cleared may still have met. */
        if (verdict->kind == VERDICT_NONE || verdict->kind == VERDICT_GUARDED)
            verdict_conclude(verdict, NULL);
    }
}

static bool has_finding(const struct races *races)
{
    VEC_EACH (race, races->all) {
        if ((*race)->state == PAIR_RACING)
            return true;
    }
    return false;
}

void settle(struct recording *recording, struct runner *runner, struct settle_options *options)
{
    /* Findings first, in case the budget runs out. */
    VEC(struct races *) images = {0};
    for (int with_finding = 1; with_finding >= 0; with_finding--) {
        VEC_EACH (races, recording->images) {
            if (has_finding(*races) == with_finding &&
                ((*races)->all.count || (*races)->standalone.count ||
                 (*races)->histories.all.count))
                VEC_PUSH(images, *races);
        }
    }
    struct tasks *tasks = tasks_new(runner);
    VEC_EACH (races, images) {
        struct settler settler = {.recording = recording,
                                  .runner = runner,
                                  .tasks = tasks,
                                  .options = options,
                                  .image = (*races)->image};
        settler_take_races(&settler, *races);
        settle_image(&settler);
        settler_free(&settler);
    }
    tasks_free(tasks);
    VEC_FREE(images);
    recording_list_races(recording);
}
