#include "rerun/orders/screening.h"

#include "rerun/orders/exposure.h"
#include "rerun/orders/overlaps.h"

#define LEAST_SAVING_NANOSECONDS 1000000000

enum {
    OVERLAPS_LOOKED_BACK = 12
};

static bool is_too_slow(const struct script *reader, uint64_t nanoseconds)
{
    const struct image *image = reader->test->head->image;
    uint64_t whole_run = image_time_at(image, UINT32_MAX) - image->record->head.time;
    uint64_t one_by_one = nanoseconds * reader->states_to_face;
    return one_by_one > LEAST_SAVING_NANOSECONDS && one_by_one > whole_run;
}

/* Whether all that the rival can make of the state at CALL is a possible read, under no lock. */
static bool is_only_possible(const struct contest *contest, const struct call *call)
{
    bool is_changed = false;
    VEC_EACH (stake, contest->stakes) {
        const struct rivalry *rivalry = stake->rivalry;
        if (!stake_is_changed_at(stake, call))
            continue;
        if (!rivalry->is_possible || rivalry->status.lock ||
            rivalry->witness.other->doubt == DOUBT_WORKER)
            return false;
        is_changed = true;
    }
    return is_changed;
}

static void count_states(struct scripts *scripts)
{
    VEC_EACH (lead, scripts->all) {
        VEC_EACH (contest, (*lead)->contests) {
            VEC_EACH (state, (*lead)->states)
                (*contest)->rival->states_to_face += is_only_possible(*contest, *state);
        }
    }
}

void screening_choose(struct scripts *scripts)
{
    /* A failure may be accepted, or beside the question, and so not decide the status. */
    const struct settle_options *options = scripts->settler->options;
    if (options->wants || options->only_test || options->only_resource)
        return;
    count_states(scripts);
    bool is_needed = false;
    VEC_EACH (reader, scripts->all)
        is_needed |=
            !(*reader)->writes && is_too_slow(*reader, party_recorded_time((*reader)->test));
    /* Their first run times them all, and lets the quick ones go. */
    VEC_EACH (reader, scripts->all)
        (*reader)->awaits_screening = is_needed && !(*reader)->writes && (*reader)->states_to_face;
}

struct screener {
    struct scripts *scripts;
    struct map related; /* by two writers: the screener if so, and else the scripts */
};

static bool reads_by_name(const struct use *use)
{
    VEC_EACH (touch, use->touches) {
        const struct access *access = (*touch)->access;
        if (access->kind == ACCESS_KIND_READ && *access->name)
            return true;
    }
    return false;
}

/* Add the tests that name a resource of WRITER's to READERS. True if OTHERS has one of them. */
static bool gather_readers(struct settler *settler, const struct script *writer,
                           struct map *readers, const struct map *others)
{
    bool has_common = false;
    VEC_EACH (own, *settler_uses(settler, writer->test)) {
        for (size_t i = 0; (*own)->writes && i < (*own)->history->uses.count; i++) {
            const struct use *use = (*own)->history->uses.items[i];
            if (!reads_by_name(use))
                continue;
            *map_place(readers, &use->test, sizeof(struct party *)) = readers;
            has_common |= others && map_get(others, &use->test, sizeof(struct party *));
        }
    }
    return has_common;
}

/* If some test reads a resource of each by name, the one may well override the other. */
static bool are_related(struct screener *screener, const struct script *one,
                        const struct script *other)
{
    void **answer = map_place(&screener->related, (const void *[]){one, other}, 2 * sizeof(void *));
    if (!*answer) {
        struct settler *settler = screener->scripts->settler;
        struct map ones = {0}, others = {0};
        gather_readers(settler, one, &ones, NULL);
        *answer = gather_readers(settler, other, &others, &ones) ? (void *)screener
                                                                 : (void *)screener->scripts;
        map_free(&ones);
        map_free(&others);
    }
    return *answer == screener;
}

/* The state that CONTEST's rival is to see next, if it may do so in a screening. */
static struct call *due_state(struct scripts *scripts, struct contest *contest)
{
    if (!contest->rival->awaits_screening || contest->resists_screening)
        return NULL;
    struct call *state = contest_next_state(scripts, contest);
    return state && is_only_possible(contest, state) ? state : NULL;
}

struct offer {
    struct script *writer;
    struct call *state;
    size_t states_left;
};

typedef VEC(struct offer) offer_list;

static int compare_offers(const void *left, const void *right)
{
    const struct offer *a = left, *b = right;
    int order = COMPARE(b->states_left, a->states_left);
    return order ? order : strcmp(a->writer->test->name, b->writer->test->name);
}

/* Each writer's earliest state that is due. Those with the most left need the most runs. */
static offer_list find_offers(struct scripts *scripts)
{
    offer_list offers = {0};
    VEC_EACH (writer, scripts->all) {
        struct offer offer = {.writer = *writer};
        VEC_EACH (contest, (*writer)->contests) {
            struct call *state = due_state(scripts, *contest);
            size_t left = (*writer)->states.count - (*contest)->next_state;
            if (state && left > offer.states_left)
                offer = (struct offer){*writer, state, left};
        }
        if (offer.state)
            VEC_PUSH(offers, offer);
    }
    VEC_SORT(offers, compare_offers);
    return offers;
}

static bool admits(struct screener *screener, const struct overlap *overlap,
                   const struct offer *offer)
{
    bool fits = overlap_admits(overlap, offer->writer, offer->state);
    for (size_t i = 0; fits && i < overlap->writer_count; i++)
        fits = !are_related(screener, overlap->writers[i], offer->writer);
    return fits;
}

static void add_readers(struct overlap *overlap)
{
    struct map listed = {0};
    for (size_t i = 0; i < overlap->writer_count; i++) {
        VEC_EACH (contest, overlap->writers[i]->contests) {
            void **is_listed = map_place(&listed, &(*contest)->rival, sizeof(struct script *));
            if (*is_listed || overlap->readers.count == MOST_RIVALS ||
                due_state(overlap->scripts, *contest) != overlap->states[i])
                continue;
            *is_listed = overlap;
            VEC_PUSH(overlap->readers, (*contest)->rival);
        }
    }
    map_free(&listed);
}

/* It has no readers if no two writers go together. */
static struct overlap next_overlap(struct screener *screener)
{
    offer_list offers = find_offers(screener->scripts);
    struct overlap overlap = {0};
    for (size_t first = 0;
         overlap.writer_count < 2 && first < offers.count && first < OVERLAPS_LOOKED_BACK;
         first++) {
        overlap = (struct overlap){.scripts = screener->scripts};
        for (size_t i = first; i < offers.count; i++) {
            if (admits(screener, &overlap, &offers.items[i]))
                overlap_add_writer(&overlap, offers.items[i].writer, offers.items[i].state);
        }
    }
    if (overlap.writer_count > 1)
        add_readers(&overlap);
    VEC_FREE(offers);
    return overlap;
}

static void conclude_reader(const struct experiment *experiment, const struct rerun *rerun,
                            const struct outcome *outcomes, const bool *was_paused, size_t index)
{
    const struct overlap *overlap = experiment->context;
    struct script *reader = overlap->readers.items[index];
    const struct outcome *own = &outcomes[overlap->writer_count + index];
    const struct outcome *last = &outcomes[overlap->writer_count - 1];
    bool passed = own->result == RESULT_PASSED;
    reader->failed_screening |= !passed;
    if (passed && !reader->passed_screening && last->pause.point && outcome_ran_in_pause(own, last))
        reader->awaits_screening = is_too_slow(reader, outcome_time_in_pause(own, last));
    for (size_t i = 0; i < overlap->writer_count; i++) {
        struct contest *contest = scripts_contest(overlap->scripts, overlap->writers[i], reader);
        if (!contest || due_state(overlap->scripts, contest) != overlap->states[i])
            continue;
        contest->resists_screening = !passed || !was_paused[i] || own->waking.lead ||
                                     outcomes[i].result != RESULT_PASSED ||
                                     !outcome_ran_in_pause(own, &outcomes[i]);
        if (contest->resists_screening)
            continue;
        reader->passed_screening = true;
        exposure_note_pass(overlap->scripts, contest, overlap->states[i], experiment, rerun,
                           &outcomes[i], own);
    }
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)settler;
    const struct overlap *overlap = experiment->context;
    bool was_paused[MOST_WRITERS] = {0};
    for (size_t i = 0; i < overlap->writer_count; i++)
        was_paused[i] = call_was_reached(overlap->states[i], &outcomes[i]);
    for (size_t i = 0; i < overlap->readers.count; i++)
        conclude_reader(experiment, rerun, outcomes, was_paused, i);
}

static bool has_failing_race(const struct recording *recording)
{
    VEC_EACH (verdict, recording->verdicts) {
        if ((*verdict)->failures.count)
            return true;
    }
    return false;
}

bool screening_run(struct scripts *scripts)
{
    bool was_awaited = false;
    VEC_EACH (script, scripts->all)
        was_awaited |= (*script)->awaits_screening;
    struct screener screener = {.scripts = scripts};
    bool is_allowed = was_awaited && has_failing_race(scripts->settler->recording);
    while (is_allowed && scripts->settler->stop == RUN_MADE) {
        struct overlap overlap = next_overlap(&screener);
        if (!overlap.readers.count)
            break;
        experiment_list one = {0};
        VEC_PUSH(one, overlap_experiment(&overlap));
        VEC_LAST(one).conclude = conclude;
        experiments_run(scripts->settler, &one);
        VEC_FREE(overlap.readers);
    }
    VEC_EACH (script, scripts->all) {
        (*script)->awaits_screening = false;
        if ((*script)->passed_screening)
            VEC_PUSH(scripts->settler->recording->screened, (*script)->test->name);
    }
    map_free(&screener.related);
    return was_awaited;
}
