#include "rerun/probes/hidden_caches.h"

#include "analysis/model/names.h"
#include "rerun/experiment.h"

/* A recorded read, and a test that made one like it when it came earlier. */
struct candidate {
    struct touch *read;
    const struct history *history;
    const struct party *taker;
    unsigned proofs; /* orders of the two in which only the earlier one made it */
};

typedef VEC(struct candidate) candidate_list;

static bool could_fill_cache(const struct touch *touch)
{
    const struct access *access = touch->access;
    return access->test && op_is_getenv(access->op) && access->calls == 1 && !touch->doubt;
}

bool read_is_recorded(struct settler *settler, const struct history *history,
                      const struct access *seen)
{
    const struct use *use =
        settler_use(settler, image_test(settler->image, seen->test->name), history->name);
    uint64_t signature = access_signature(seen);
    for (size_t i = 0; use && i < use->touches.count; i++) {
        if (access_signature(use->touches.items[i]->access) == signature)
            return true;
    }
    return false;
}

/* The recorded read whose stack begins most like that of SEEN, which is in the recording's terms.
 */
static struct touch *likeliest_read(const struct history *history, const struct touch *seen)
{
    struct touch *best = NULL;
    uint32_t most = 0;
    VEC_EACH (touch, history->touches) {
        const struct access *access = (*touch)->access;
        uint32_t same = 0;
        while (same < access->depth && same < seen->access->depth &&
               access->frames[same] == seen->access->frames[same])
            same++;
        if (could_fill_cache(*touch) && (*touch)->test != seen->test && (!best || same > most)) {
            best = *touch;
            most = same;
        }
    }
    return best;
}

/* Then no other test can make READ. Without debug information, a helper may have been inlined. */
static bool is_in_tests_body(const struct access *read)
{
    const struct frame *site = names_site(read);
    const char *path = site->file && site->function ? strstr(site->function, "::") : NULL;
    return path && strcmp(path + strlen("::"), read->test->name) == 0;
}

/* A change, and a read that may fill a cache. They are NULL unless there are both. */
static struct witness witness_in(const struct settler *settler, const struct history *history)
{
    struct witness witness = {.write = first_write_among(&history->touches)};
    for (size_t i = 0; witness.write && !witness.other && i < history->touches.count; i++) {
        const struct touch *touch = history->touches.items[i];
        if (could_fill_cache(touch) && !is_in_tests_body(touch->access))
            witness.other = touch;
    }
    return witness.other && settler_wants_history(settler, history) ? witness : (struct witness){0};
}

static bool is_wanted(const struct settler *settler, const struct history *history)
{
    return witness_in(settler, history).write;
}

static void add_candidate(struct settler *settler, candidate_list *candidates,
                          const struct history *history, const struct touch *seen)
{
    const struct touch *taken = touch_as_seen(history->touches.items[0], seen);
    struct touch *read = taken ? likeliest_read(history, taken) : NULL;
    bool is_new = read && is_wanted(settler, history);
    VEC_EACH (known, *candidates)
        is_new = is_new && (known->read != read || known->taker != taken->test);
    if (is_new)
        VEC_PUSH(*candidates, (struct candidate){read, history, taken->test, 0});
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)outcomes;
    VEC_EACH (seen, rerun->histories.all) {
        const struct history *history = histories_find(&settler->races->histories, (*seen)->name);
        for (size_t i = 0; history && i < (*seen)->touches.count; i++) {
            const struct touch *touch = (*seen)->touches.items[i];
            if (could_fill_cache(touch) && !read_is_recorded(settler, history, touch->access))
                add_candidate(settler, experiment->context, history, touch);
        }
    }
}

/* Whether TEST makes the recorded read, or one that the recording lacks. */
static bool fills(struct settler *settler, const struct candidate *candidate,
                  const struct rerun *rerun, const struct outcome *test)
{
    const struct use *use = rerun_use(rerun, test, candidate->history->name);
    for (size_t i = 0; use && i < use->touches.count; i++) {
        const struct touch *touch = use->touches.items[i];
        if (could_fill_cache(touch) &&
            (access_signature(touch->access) == access_signature(candidate->read->access) ||
             !read_is_recorded(settler, candidate->history, touch->access)))
            return true;
    }
    return false;
}

static void conclude_pair(struct settler *settler, const struct experiment *experiment,
                          const struct rerun *rerun, const struct outcome *outcomes)
{
    struct candidate *candidate = experiment->context;
    candidate->proofs += fills(settler, candidate, rerun, &outcomes[0]) &&
                         !fills(settler, candidate, rerun, &outcomes[1]);
}

/* A leftover can also lead a test to a new read, but then the first caller still makes its own. */
static void swap_callers(struct settler *settler, candidate_list *candidates)
{
    experiment_list experiments = {0};
    VEC_EACH (candidate, *candidates) {
        struct experiment like = {.resource = candidate->read->name,
                                  .is_alone = true,
                                  .conclude = conclude_pair,
                                  .context = candidate};
        experiments_add_turns(&experiments, like, candidate->read->test, candidate->taker);
        experiments_add_turns(&experiments, like, candidate->taker, candidate->read->test);
    }
    experiments_run(settler, &experiments);
}

static bool reads_or_writes(struct settler *settler, const struct party *test)
{
    VEC_EACH (use, *settler_uses(settler, test)) {
        VEC_EACH (touch, (*use)->touches) {
            if (could_fill_cache(*touch) || (*use)->writes)
                return true;
        }
    }
    return false;
}

/* They run in turn, lest a race lead one to a new read; and each before those that had ended when
 * it began, so that it comes before whichever filled the cache. */
static void add_in_reverse(struct settler *settler, struct experiment fresh,
                           experiment_list *experiments)
{
    const party_list *tests = &settler->image->tests;
    VEC(uint32_t) last_began = {0};
    size_t first = 0;
    for (size_t i = tests->count; i-- > 0;) {
        const struct party *test = tests->items[i];
        if (!reads_or_writes(settler, test))
            continue;
        size_t at = first;
        while (at < last_began.count &&
               (!test_has_ended(test) || test->ended > last_began.items[at]))
            at++;
        if (at == last_began.count) {
            VEC_PUSH(*experiments, fresh);
            VEC_PUSH(last_began, 0);
        }
        struct schedule *schedule = &experiments->items[at].schedule;
        schedule_add_turn(schedule, test);
        last_began.items[at] = test->began;
        if (turns_are_enough(settler, schedule))
            last_began.items[at] = 0;
        while (first < last_began.count && !last_began.items[first])
            first++;
    }
    VEC_FREE(last_began);
}

static void add_others(struct settler *settler, struct experiment fresh,
                       experiment_list *experiments)
{
    party_list others = {0};
    VEC_EACH (test, settler->image->tests) {
        if (!reads_or_writes(settler, *test))
            VEC_PUSH(others, *test);
    }
    VEC_SORT(others, compare_party_times);
    experiments_add_crowds(settler, experiments, fresh, NULL, (struct step){0}, &others);
}

touch_list hidden_caches_find(struct settler *settler)
{
    candidate_list candidates = {0};
    struct experiment fresh = {.is_alone = true, .conclude = conclude, .context = &candidates};
    VEC_EACH (history, settler->races->histories.all)
        fresh.resource =
            !fresh.resource && is_wanted(settler, *history) ? (*history)->name : fresh.resource;
    experiment_list experiments = {0};
    if (fresh.resource && settler->image->tests.count > 1) {
        add_in_reverse(settler, fresh, &experiments);
        add_others(settler, fresh, &experiments);
    }
    experiments_run(settler, &experiments);
    swap_callers(settler, &candidates);
    VEC_EACH (history, settler->races->histories.all) {
        if (settler->stop == RUN_OUT_OF_TIME && is_wanted(settler, *history))
            settler_leave_untried(settler, settler_verdict(settler, RACE_VALUE, *history),
                                  witness_in(settler, *history), DOUBT_CACHED);
    }
    touch_list reads = {0};
    VEC_EACH (candidate, candidates) {
        bool is_new = candidate->proofs == 2;
        VEC_EACH (known, reads)
            is_new &= *known != candidate->read;
        if (is_new)
            VEC_PUSH(reads, candidate->read);
    }
    VEC_FREE(candidates);
    return reads;
}
