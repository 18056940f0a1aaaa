#include "rerun/replay.h"

#include "rerun/experiment.h"
#include "rerun/harness.h"
#include "rerun/threads/forks.h"
#include "rerun/threads/thread_pair.h"

static bool only_reads(const struct race *race, const struct party *test)
{
    VEC_EACH (use, race->history->uses) {
        if ((*use)->test == test)
            return !(*use)->writes;
    }
    return false;
}

/* No rerun has shown which of a writer's readers would fail, so it faces them all. */
static void add_readers(const struct race *race, struct schedule *schedule)
{
    struct map known = {0};
    VEC_EACH (party, schedule->parties)
        set_add(&known, party->test);
    VEC_EACH (pair, race->pairs) {
        const struct party *test = pair_other(pair)->test;
        if (pair->by_thread || !test || schedule->parties.count > MOST_IN_CROWD)
            continue;
        if (set_add(&known, test->name) && only_reads(race, test))
            schedule_add_party(schedule, 1, test);
    }
    map_free(&known);
}

/* The first write by END's party that changes the resource, or NULL. IS_READ: it reads it next. */
static const struct touch *first_change(const struct race *race, const struct touch *end,
                                        bool by_thread, bool *is_read)
{
    const struct touch *change = NULL;
    *is_read = false;
    for (size_t i = 0;
         race->kind != RACE_MEMORY && race->history && i < race->history->touches.count; i++) {
        const struct touch *touch = race->history->touches.items[i];
        if (touch_party(touch, by_thread) != touch_party(end, by_thread) ||
            touch->test != touch->access->test || touch->is_unlikely)
            continue;
        if (change) {
            *is_read = touch->access->kind != ACCESS_KIND_WRITE;
            break;
        }
        if (touch_writes(touch, by_thread) && touch->access->value != race->history->initial)
            change = touch;
    }
    return change;
}

/* One party's change comes between the other's and its read of that. Or else the writer is paused,
 * while the other runs. */
static struct schedule likeliest_order(const struct race *race, const struct pair *pair)
{
    bool by_thread = pair->by_thread, is_read[2];
    const struct touch *ends[] = {pair_write(pair), pair_other(pair)};
    const struct touch *changes[] = {first_change(race, ends[0], by_thread, &is_read[0]),
                                     first_change(race, ends[1], by_thread, &is_read[1])};
    bool splits = changes[0] && changes[1] && (is_read[0] || is_read[1]);
    size_t first = splits && !is_read[0];
    const struct touch *paused = changes[first] ? changes[first] : ends[first];
    struct schedule schedule =
        pair_schedule(touch_party(paused, by_thread), pair_step(race, paused, 0, by_thread),
                      touch_party(ends[1 - first], by_thread));
    if (splits) {
        schedule.steps.count = 1;
        schedule_add_step(&schedule, 1, pair_step(race, changes[1 - first], 0, by_thread));
        schedule_run_to_end(&schedule, 0);
    }
    return schedule;
}

bool replay_schedule(const struct recording *recording, const struct race *race,
                     struct schedule *schedule)
{
    const struct verdict *verdict = recording_verdict(recording, race);
    if (verdict && verdict->schedule) {
        schedule_append(schedule, verdict->schedule);
        return true;
    }
    const struct pair *pair = &race->pairs.items[0];
    const struct touch *write = pair_write(pair), *other = pair_other(pair);
    if (race->kind == RACE_FORK) {
        *schedule = forks_schedule(race);
        return true;
    }
    if (pair->status.doubt == DOUBT_EDITED_BUFFER || race->kind == RACE_DANGLING ||
        (!pair->by_thread && !rerun_harness_of(race->among->image)) ||
        touch_party(write, pair->by_thread) == touch_party(other, pair->by_thread))
        return false;
    if (race->kind == RACE_LEAK) {
        schedule_add_turn(schedule, write->test);
        schedule_add_turn(schedule, other->test);
    } else {
        *schedule = likeliest_order(race, pair);
    }
    schedule->flags |= PLAN_PATIENT;
    if (race->kind != RACE_MEMORY && !pair->by_thread && schedule->steps.count == 2 &&
        schedule->parties.items[0].test == write->test->name && only_reads(race, other->test))
        add_readers(race, schedule);
    return true;
}

static bool has_race(const struct rerun *rerun, const struct race *race)
{
    struct races *races = races_find(rerun->image, NULL, NULL, false);
    bool found = false;
    VEC_EACH (seen, races->all)
        found |= (*seen)->kind == race->kind && strcmp((*seen)->name, race->name) == 0 &&
                 (*seen)->observed;
    races_free(races);
    return found;
}

/* The first party is paused before a set-up, and the second has used the resource all the same. */
static bool came_before_set_up(const struct rerun *rerun, const struct race *race)
{
    if (!race->history || !race->history->found_set_up_writes || !rerun->schedule->steps.count ||
        rerun->schedule->steps.items[0].point != POINT_ARRIVAL ||
        rerun->schedule->parties.count < 2)
        return false;
    const struct use *writer = rerun_use(rerun, &rerun->outcomes[0], race->name);
    const struct use *reader = rerun_use(rerun, &rerun->outcomes[1], race->name);
    return writer && writer->writes && reader && !reader->writes && reader->dependence &&
           reader->dependence->access->seq < writer->touches.items[0]->access->seq;
}

enum replay_result replay_judge(const struct rerun *rerun, const struct race *race)
{
    size_t count = rerun->schedule->parties.count;
    if (!rerun->image || (!rerun->outcomes[0].party && !(rerun->schedule->flags & PLAN_BY_ARRIVAL)))
        return REPLAY_NOT_TRIED;
    if (race->kind == RACE_FORK)
        return forks_met(rerun) ? REPLAY_MET : REPLAY_NOT_MET;
    for (size_t paused = 0; paused < count; paused++) {
        for (size_t running = 0; rerun->outcomes[paused].pause.point && running < count;
             running++) {
            if (running != paused &&
                thread_pair_judge(rerun, race, &rerun->outcomes[paused], &rerun->outcomes[running])
                        .kind >= THREADS_MET_POSSIBLY)
                return REPLAY_MET;
        }
    }
    return came_before_set_up(rerun, race) || has_race(rerun, race) ? REPLAY_MET : REPLAY_NOT_MET;
}
