#include "rerun/orders/overlaps.h"

#include "rerun/blame/blame.h"
#include "rerun/orders/meeting.h"
#include "rerun/orders/splits.h"

enum {
    MOST_CHOICES = 3 /* of writers, for one reader */
};

typedef VEC(struct overlap *) overlap_list;

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    const struct overlap *overlap = experiment->context;
    struct suspicion *suspicion = NULL;
    for (size_t r = 0; r < overlap->readers.count; r++) {
        const struct outcome *reader = &outcomes[overlap->writer_count + r];
        for (size_t w = 0; w < overlap->writer_count; w++) {
            const struct contest *contest =
                scripts_contest(overlap->scripts, overlap->writers[w], overlap->readers.items[r]);
            VEC_EACH (stake, contest->stakes) {
                const struct outcome *sides[2];
                sides[stake->side] = &outcomes[w];
                sides[1 - stake->side] = reader;
                struct meeting meeting =
                    meeting_observe(stake->rivalry, rerun, sides, &experiment->schedule);
                if (reader->result == RESULT_FAILED)
                    meeting_accuse(settler, &suspicion, &experiment->schedule, rerun,
                                   stake->rivalry, meeting, 1 - stake->side);
            }
        }
    }
}

struct experiment overlap_experiment(struct overlap *overlap)
{
    struct settler *settler = overlap->scripts->settler;
    struct experiment experiment = {.resource = overlap->states[0]->touch->name,
                                    .context = overlap};
    struct schedule *schedule = &experiment.schedule;
    schedule->flags = PLAN_PATIENT;
    for (size_t i = 0; i < overlap->writer_count; i++)
        schedule_add_step(schedule, script_enter(overlap->writers[i], overlap->states[i], schedule),
                          overlap->states[i]->step);
    uint32_t readers = NEW_GROUP;
    VEC_EACH (reader, overlap->readers)
        readers = schedule_add_party(schedule, readers, (*reader)->test);
    for (uint32_t group = readers + 1; group-- > 0;)
        schedule_run_to_end(schedule, group);
    experiment.description =
        DESCRIBE_ORDER(settler, "%s and %zu more were all paused in their changes",
                       overlap->writers[0]->test->name, overlap->writer_count - 1);
    return experiment;
}

/* Two that share a lock cannot both be paused, and two that share a resource disturb each other. */
bool overlap_admits(const struct overlap *overlap, const struct script *writer,
                    const struct call *state)
{
    struct locksets *locksets = overlap->scripts->settler->races->locksets;
    for (size_t i = 0; i < overlap->writer_count; i++) {
        if (overlap->writers[i] == writer ||
            scripts_contest(overlap->scripts, writer, overlap->writers[i]) ||
            scripts_contest(overlap->scripts, overlap->writers[i], writer) ||
            locksets_exclude(lockset_of(locksets, state->touch->access),
                             lockset_of(locksets, overlap->states[i]->touch->access), false, false)
                    .exclusion != EXCLUDES_NOT)
            return false;
    }
    return overlap->writer_count < MOST_WRITERS;
}

void overlap_add_writer(struct overlap *overlap, struct script *writer, struct call *state)
{
    size_t at = overlap->writer_count++;
    for (; at && strcmp(overlap->writers[at - 1]->test->name, writer->test->name) > 0; at--) {
        overlap->writers[at] = overlap->writers[at - 1];
        overlap->states[at] = overlap->states[at - 1];
    }
    overlap->writers[at] = writer;
    overlap->states[at] = state;
}

/* Choose from the writers of RIVALRIES, which are one reader's, starting with the FIRSTth. */
static struct overlap choose(struct scripts *scripts, const rivalry_list *rivalries, size_t first)
{
    struct overlap overlap = {.scripts = scripts};
    for (size_t i = 0; i < rivalries->count; i++) {
        const struct side *side = &rivalries->items[(first + i) % rivalries->count]->sides[0];
        struct script *writer = scripts_of(scripts, side->use->test);
        struct call *state = script_fullest_state(writer, side->use);
        if (state && overlap_admits(&overlap, writer, state))
            overlap_add_writer(&overlap, writer, state);
    }
    return overlap;
}

static void add_reader(overlap_list *overlaps, struct map *by_states, struct overlap wanted,
                       struct script *reader)
{
    void **place = map_place(by_states, wanted.states, wanted.writer_count * sizeof(struct call *));
    struct overlap *overlap = *place;
    if (overlap && VEC_LAST(overlap->readers) == reader)
        return;
    if (!overlap || overlap->readers.count == MOST_RIVALS) {
        overlap = *place = arena_copy(&wanted.scripts->settler->arena, &wanted, 1, sizeof wanted);
        VEC_PUSH(*overlaps, overlap);
    }
    VEC_PUSH(overlap->readers, reader);
}

/* Each reader's rivalries in which it is exposed, and which are still harmless. */
static struct map find_exposed(struct scripts *scripts)
{
    struct map by_reader = {0};
    VEC_EACH (each, *scripts->rivalries) {
        struct rivalry *rivalry = *each;
        const struct use *use = rivalry->sides[1].use;
        bool is_revealed = rivalry->witness.other->access->index == ACCESS_UNRECORDED;
        if ((rivalry->state != RIVALRY_MET && !is_revealed) || rivalry->is_unlikely ||
            rivalry->verdict->failures.count || scripts_of(scripts, use->test)->states.count)
            continue;
        void **place = map_place(&by_reader, &use->test, sizeof(struct party *));
        *place =
            *place ? *place : arena_allocate(&scripts->settler->arena, 1, sizeof(rivalry_list));
        VEC_PUSH(*(rivalry_list *)*place, rivalry);
    }
    return by_reader;
}

void overlaps_run(struct scripts *scripts)
{
    struct map by_reader = find_exposed(scripts), by_states = {0};
    overlap_list overlaps = {0};
    for (size_t i = 0; i < scripts->all.count; i++) {
        struct script *reader = scripts->all.items[i];
        rivalry_list *rivalries = map_get(&by_reader, &reader->test, sizeof(struct party *));
        size_t choices = reader->passed_screening && !reader->failed_screening ? 0
                         : reader->is_slow                                     ? 1
                                                                               : MOST_CHOICES;
        for (size_t choice = 0; rivalries && choice < choices && choice < rivalries->count;
             choice++) {
            struct overlap wanted = choose(scripts, rivalries, choice);
            if (wanted.writer_count > 1)
                add_reader(&overlaps, &by_states, wanted, reader);
        }
        if (rivalries)
            VEC_FREE(*rivalries);
    }
    experiment_list experiments = {0};
    VEC_EACH (overlap, overlaps) {
        VEC_PUSH(experiments, overlap_experiment(*overlap));
        VEC_LAST(experiments).conclude = conclude;
    }
    experiments_run_and_blame(scripts->settler, &experiments);
    VEC_EACH (overlap, overlaps)
        VEC_FREE((*overlap)->readers);
    VEC_FREE(overlaps);
    map_free(&by_reader);
    map_free(&by_states);
}
