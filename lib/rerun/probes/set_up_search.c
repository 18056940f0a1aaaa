/*
 * Telling a set-up from a change, by experiment. Whatever guards it, a flag, a counter or a look at
 * the variable itself, a set-up moves to another test when that one comes first.
 */
#include "rerun/experiment.h"
#include "rerun/harness.h"
#include "rerun/probes/probes.h"
#include "rerun/set_up_writes.h"

enum {
    /* If none of these asks for the set-up, they got its value by luck, and that is a finding. */
    MOST_READERS = 4
};

/* A test's first write of a resource, whose value other tests have met. */
struct candidate {
    const struct history *history;
    const struct access *write;
    party_list readers; /* the surest first */
    bool is_answered;
    bool is_retried;
};

typedef VEC(struct candidate *) candidate_list;

/* ---- Candidates ---- */

static const struct access *first_write(const struct use *use)
{
    VEC_EACH (touch, use->touches) {
        if (access_sets((*touch)->access))
            return touch_is_set_up(*touch) ? NULL : (*touch)->access;
    }
    return NULL;
}

static bool was_running_at(const struct party *test, const struct access *access)
{
    return test->began < access->seq && (!test_has_ended(test) || test->ended > access->seq);
}

/* Two tests can both find a variable unset, and both set it. */
static bool is_twin(const struct use *use, const struct access *write)
{
    const struct access *own = first_write(use);
    return own && own->value == write->value && use->leftover && use->leftover->access == own &&
           (was_running_at(use->test, write) || was_running_at(write->test, own));
}

struct reader {
    const struct party *test;
    int sureness;
};

static int compare_readers(const void *left, const void *right)
{
    const struct reader *a = left, *b = right;
    int order = COMPARE(b->sureness, a->sureness);
    return order ? order : compare_party_times(&b->test, &a->test);
}

/* LASTS: the writer may have replaced its own set-up for good, so later tests count whatever they
 * found. */
static void find_readers(struct candidate *candidate, const struct use *writer, bool lasts)
{
    const struct access *write = candidate->write;
    VEC(struct reader) readers = {0};
    struct map by_test = {0};
    bool is_in_effect = false;
    VEC_EACH (touch, candidate->history->touches) {
        const struct access *access = (*touch)->access;
        const struct party *test = (*touch)->test;
        /* One that did not wait for the set-up may have gone on before the write was made. */
        if (test && test != write->test && !(*touch)->is_unlikely &&
            (is_in_effect || (lasts && access->seq > write->test->began)) &&
            set_add(&by_test, test))
            VEC_PUSH(readers, (struct reader){test, 2 * !touch_is_possible(*touch) + is_in_effect});
        if (access_sets(access))
            is_in_effect = access->seq >= write->seq && access->value == write->value &&
                           (access->test == write->test || is_in_effect || writer->leftover);
    }
    VEC_SORT(readers, compare_readers);
    for (size_t i = 0; i < readers.count && i < MOST_READERS; i++)
        VEC_PUSH(candidate->readers, readers.items[i].test);
    VEC_FREE(readers);
    map_free(&by_test);
}

static void add_candidates(struct settler *settler, const struct history *history,
                           candidate_list *candidates)
{
    VEC_EACH (use, history->uses) {
        struct candidate candidate = {.history = history, .write = first_write(*use)};
        const struct access *write = candidate.write;
        if (!write || write->op == OP_CLEARENV || write->value == history->resting ||
            write->record->old_value != history->resting)
            continue;
        find_readers(&candidate, *use, (*use)->leftover || settler->options->command_failed);
        if (candidate.readers.count)
            VEC_PUSH(*candidates, arena_copy(&settler->arena, &candidate, 1, sizeof candidate));
    }
}

/* ---- Judging a run in which others came first ---- */

static bool has_made(const struct resource *seen, const struct access *recorded)
{
    uint64_t signature = access_signature(recorded);
    VEC_EACH (access, seen->accesses) {
        if (access_sets(*access) && (*access)->test &&
            strcmp((*access)->test->name, recorded->test->name) == 0 &&
            access_signature(*access) == signature)
            return true;
    }
    return false;
}

static bool has_write_at(const struct resource *seen, uint64_t place)
{
    VEC_EACH (access, seen->accesses) {
        if (access_sets(*access) && read_place(*access) == place)
            return true;
    }
    return false;
}

static size_t count_writes(const access_list *accesses, const char *test)
{
    size_t writes = 0;
    VEC_EACH (access, *accesses)
        writes +=
            access_sets(*access) && (*access)->test && strcmp((*access)->test->name, test) == 0;
    return writes;
}

/* Whether a test made a write of the resource that it had left to WRITE in the recording. */
static bool has_taker(const struct settler *settler, const struct rerun *rerun,
                      const struct history *history, const struct access *write)
{
    const struct resource *seen = image_resource(rerun->image, history->name);
    const struct resource *recorded = image_resource(settler->image, history->name);
    VEC_EACH (use, history->uses) {
        if ((*use)->test != write->test && is_twin(*use, write) &&
            has_made(seen, first_write(*use)))
            return true;
    }
    VEC_EACH (access, seen->accesses) {
        const char *test = (*access)->test ? (*access)->test->name : NULL;
        if (test && access_sets(*access) && strcmp(test, write->test->name) != 0 &&
            count_writes(&seen->accesses, test) > count_writes(&recorded->accesses, test))
            return true;
    }
    return false;
}

static void note_set_up(struct settler *settler, const struct access *write)
{
    VEC_PUSH(settler->recording->set_ups, (struct set_up_fact){settler->image->id, write->seq});
}

/* Note the first writes of USE that have moved to another test. */
static void note_moved_writes(struct settler *settler, const struct rerun *rerun,
                              const struct use *use)
{
    const struct history *history = use->history;
    const struct resource *seen = image_resource(rerun->image, history->name);
    const struct access *write = first_write(use);
    if (!write || !seen || has_made(seen, write) || !has_taker(settler, rerun, history, write))
        return;
    /* One that puts back what it found takes another path for that, so the counts must tell. */
    const access_list *recorded = &image_resource(settler->image, history->name)->accesses;
    size_t before = count_writes(recorded, use->test->name);
    size_t after = count_writes(&seen->accesses, use->test->name);
    size_t moved = before > after ? before - after : 0;
    VEC_EACH (touch, use->touches) {
        if (moved && access_sets((*touch)->access) && !has_made(seen, (*touch)->access)) {
            note_set_up(settler, (*touch)->access);
            moved--;
        }
    }
    VEC_EACH (other, history->uses) {
        if (before > after && *other != use && is_twin(*other, write))
            note_set_up(settler, first_write(*other));
    }
}

static void judge(struct settler *settler, const struct rerun *rerun, struct candidate *candidate)
{
    const struct party *writer = candidate->write->test;
    const struct resource *seen = image_resource(rerun->image, candidate->history->name);
    if (candidate->is_answered || !seen)
        return;
    /* That it wrote all the same says no only if none of its readers was left out. */
    if (has_made(seen, candidate->write)) {
        candidate->is_answered = !candidate->is_retried;
        return;
    }
    /* One that fails without its write may have been given something else in its place. */
    if (rerun_result(rerun, writer->name) != RESULT_PASSED &&
        !has_write_at(seen, read_place(candidate->write)))
        return;
    candidate->is_answered = true;
    VEC_EACH (use, *settler_uses(settler, writer))
        note_moved_writes(settler, rerun, *use);
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)outcomes;
    VEC_EACH (candidate, *(const candidate_list *)experiment->context) {
        if (rerun->image)
            judge(settler, rerun, *candidate);
    }
}

/* ---- The runs ---- */

static void add_once(struct schedule *schedule, struct map *added, const struct party *test)
{
    if (set_add(added, test))
        schedule_add_turn(schedule, test);
}

static int compare_latest_first(const void *left, const void *right)
{
    const struct candidate *a = *(struct candidate *const *)left,
                           *b = *(struct candidate *const *)right;
    return COMPARE(b->write->seq, a->write->seq);
}

/* One run serves all CANDIDATES, which are sorted: each writer follows its first READERS. */
static void run_readers_first(struct settler *settler, candidate_list *candidates, size_t first,
                              size_t readers)
{
    struct experiment experiment = {.resource = candidates->items[0]->history->name,
                                    .is_alone = true,
                                    .conclude = conclude,
                                    .context = candidates};
    struct map added = {0};
    VEC_EACH (candidate, *candidates) {
        const party_list *all = &(*candidate)->readers;
        for (size_t i = first; i < all->count && i < first + readers; i++)
            add_once(&experiment.schedule, &added, all->items[i]);
        add_once(&experiment.schedule, &added, (*candidate)->write->test);
    }
    map_free(&added);
    experiment_list one = {0};
    VEC_PUSH(one, experiment);
    experiments_run(settler, &one);
}

void probe_what_is_set_up(struct settler *settler)
{
    candidate_list all = {0};
    VEC_EACH (history, settler->races->histories.all) {
        if (settler_wants_history(settler, *history))
            add_candidates(settler, *history, &all);
    }
    VEC_SORT(all, compare_latest_first);
    /* A harness that cannot run tests in every order can seldom run many in the one that is wanted.
     */
    size_t most = rerun_harness_of(settler->image)->limits_orders ? 1 : MOST_IN_CROWD;
    for (size_t first = 0; first < all.count; first += most) {
        size_t count = all.count - first < most ? all.count - first : most;
        run_readers_first(settler, &(candidate_list){all.items + first, count, 0}, 0, MOST_READERS);
    }
    /* Another test may have spoilt that run, so each reader comes first by itself. */
    VEC_EACH (candidate, all) {
        size_t readers = (*candidate)->readers.count;
        (*candidate)->is_retried = true;
        for (size_t i = 0; (all.count > 1 || readers > 1) && i < readers; i++) {
            if (!(*candidate)->is_answered)
                run_readers_first(settler, &(candidate_list){candidate, 1, 0}, i, 1);
        }
        VEC_FREE((*candidate)->readers);
    }
    VEC_FREE(all);
}
