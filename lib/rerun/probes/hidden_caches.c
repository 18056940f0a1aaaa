#include "rerun/probes/hidden_caches.h"

#include "analysis/model/names.h"
#include "rerun/probes/reversal.h"

/* A recorded read, and a test that makes one like it only in some orders. */
struct candidate {
    const struct touch *read;
    const struct history *history;
    const struct party *taker;
    bool is_reset;   /* the read's test empties the cache, and so reads in either order */
    unsigned proofs; /* orders in which the taker reads just if it is first */
};

typedef VEC(struct candidate) candidate_list;

static bool could_fill_cache(const struct touch *touch)
{
    const struct access *access = touch->access;
    bool is_own_read = access->op == OP_WALK ? touch->doubt == DOUBT_POSSIBLE_READ
                                             : op_is_getenv(access->op) && !touch->doubt;
    return access->test && is_own_read && access->calls == 1;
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

/* The recorded reads whose stacks begin most like that of SEEN, which is in the recording's terms.
 * Only the first with a name can fill a cache, but each walk may fill it for another name. If SEEN
 * is itself recorded, tests reset the cache, and each that does so in its own change counts. */
static touch_list likeliest_reads(const struct history *history, const struct touch *seen)
{
    touch_list best = {0};
    uint32_t most = 0;
    bool is_reset = access_is_recorded(seen->access);
    VEC_EACH (touch, history->touches) {
        const struct access *access = (*touch)->access;
        uint32_t same = 0;
        while (same < access->depth && same < seen->access->depth &&
               access->frames[same] == seen->access->frames[same])
            same++;
        if (!could_fill_cache(*touch) || (*touch)->test == seen->test || same < most ||
            (is_reset && access->value == history->resting))
            continue;
        best.count = same > most ? 0 : best.count;
        most = same;
        if (!best.count || is_reset || access->op == OP_WALK)
            VEC_PUSH(best, *touch);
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

/* The recorded reads that OUTCOME's test has left out, perhaps since another had made them. */
static void note_missing_reads(struct settler *settler, const struct rerun *rerun,
                               const struct outcome *outcome)
{
    if (outcome->result != RESULT_PASSED && !result_is_failure(outcome->result))
        return;
    VEC_EACH (use, *settler_uses(settler, settler_test(settler, outcome))) {
        const struct history *history = (*use)->history;
        if ((*use)->writes || rerun_use(rerun, outcome, history->name) ||
            !is_wanted(settler, history))
            continue;
        VEC_EACH (touch, (*use)->touches) {
            if (could_fill_cache(*touch) && op_is_getenv((*touch)->access->op) &&
                !is_in_tests_body((*touch)->access))
                VEC_PUSH(settler->moved_reads, *touch);
        }
    }
}

void hidden_caches_note(struct settler *settler, const struct rerun *rerun)
{
    VEC_EACH (seen, rerun->histories.all) {
        const struct history *history = histories_find(&settler->races->histories, (*seen)->name);
        if (!history || !is_wanted(settler, history))
            continue;
        VEC_EACH (touch, (*seen)->touches) {
            struct touch *taken =
                could_fill_cache(*touch) && !read_is_recorded(settler, history, (*touch)->access)
                    ? touch_as_seen(history->touches.items[0], *touch)
                    : NULL;
            if (taken)
                VEC_PUSH(settler->moved_reads, taken);
        }
    }
    for (size_t i = 0; i < rerun->schedule->parties.count; i++) {
        note_missing_reads(settler, rerun, &rerun->outcomes[i]);
        if (rerun->outcomes[i].result == RESULT_PASSED)
            set_add(&settler->came_early, settler_test(settler, &rerun->outcomes[i]));
    }
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)experiment, (void)outcomes;
    hidden_caches_note(settler, rerun);
}

static candidate_list find_candidates(struct settler *settler)
{
    candidate_list candidates = {0};
    struct map known = {0};
    VEC_EACH (taken, settler->moved_reads) {
        const struct history *history = histories_find(&settler->races->histories, (*taken)->name);
        touch_list reads = likeliest_reads(history, *taken);
        VEC_EACH (read, reads) {
            const void *key[] = {(*read)->access, (*taken)->test};
            if (set_add_key(&known, key, sizeof key))
                VEC_PUSH(candidates, (struct candidate){*read, history, (*taken)->test,
                                                        access_is_recorded((*taken)->access), 0});
        }
        VEC_FREE(reads);
    }
    map_free(&known);
    return candidates;
}

/* Whether TEST makes the recorded read, or one that the recording lacks. */
static bool fills(struct settler *settler, const struct candidate *candidate,
                  const struct rerun *rerun, const struct outcome *test)
{
    const struct use *use = rerun_use(rerun, test, candidate->history->name);
    for (size_t i = 0; use && i < use->touches.count; i++) {
        const struct touch *touch = use->touches.items[i];
        /* A server's thread also falls to the first test, but reads again for the second. */
        if ((could_fill_cache(touch) || touch->doubt == DOUBT_WORKER) &&
            ((candidate->is_reset && !use->writes) ||
             access_signature(touch->access) == access_signature(candidate->read->access) ||
             !read_is_recorded(settler, candidate->history, touch->access)))
            return true;
    }
    return false;
}

static void conclude_pair(struct settler *settler, const struct experiment *experiment,
                          const struct rerun *rerun, const struct outcome *outcomes)
{
    struct candidate *candidate = experiment->context;
    bool taker_is_first = settler_test(settler, outcomes) == candidate->taker;
    candidate->proofs += fills(settler, candidate, rerun, &outcomes[0]) &&
                         (!fills(settler, candidate, rerun, &outcomes[1]) ||
                          (taker_is_first && candidate->is_reset));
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

/* Those that read or write run in turn, lest a race lead one to a new read. */
static void run_tests_early(struct settler *settler, const char *resource)
{
    struct experiment like = {.resource = resource, .is_alone = true, .conclude = conclude};
    struct map users = {0};
    party_list others = {0};
    VEC_EACH (test, settler->image->tests) {
        if (map_get_of(&settler->came_early, *test))
            continue;
        if (reads_or_writes(settler, *test))
            set_add(&users, *test);
        else
            VEC_PUSH(others, *test);
    }
    VEC_SORT(others, compare_party_times);
    experiment_list experiments = {0};
    reversal_add(settler, &experiments, like, &users);
    experiments_add_crowds(settler, &experiments, like, NULL, (struct step){0}, &others);
    map_free(&users);
    experiments_run(settler, &experiments);
}

touch_list hidden_caches_find(struct settler *settler)
{
    const char *resource = NULL;
    VEC_EACH (history, settler->races->histories.all)
        resource = !resource && is_wanted(settler, *history) ? (*history)->name : resource;
    if (resource && settler->image->tests.count > 1)
        run_tests_early(settler, resource);
    candidate_list candidates = find_candidates(settler);
    swap_callers(settler, &candidates);
    struct map fillers = {0};
    VEC_EACH (candidate, candidates) {
        if (candidate->proofs == 2)
            set_add(&fillers, candidate->read->access);
    }
    touch_list reads = {0};
    VEC_EACH (history, settler->races->histories.all) {
        if (!is_wanted(settler, *history))
            continue;
        if (settler->stop == RUN_OUT_OF_TIME)
            settler_leave_untried(settler, settler_verdict(settler, RACE_VALUE, *history),
                                  witness_in(settler, *history), DOUBT_CACHED);
        VEC_EACH (touch, (*history)->touches) {
            if (could_fill_cache(*touch) && map_get_of(&fillers, (*touch)->access))
                VEC_PUSH(reads, *touch);
        }
    }
    map_free(&fillers);
    VEC_FREE(candidates);
    return reads;
}
