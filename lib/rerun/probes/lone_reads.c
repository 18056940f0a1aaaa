#include "rerun/probes/lone_reads.h"

#include "analysis/hosts/rust_frames.h"
#include "analysis/model/names.h"
#include "rerun/experiment.h"

struct lone_read {
    struct touch *touch;
    const struct party *second; /* another test that made the read in a rerun */
    unsigned proofs;            /* orders of the two in which only the earlier one did */
};

typedef VEC(struct lone_read) lone_list;

static void add_lone_reads(const struct image *image, const struct history *history,
                           lone_list *reads)
{
    static char several;
    struct map by_place = {0};
    VEC_EACH (access, image_resource(image, history->name)->accesses) {
        uint64_t key = op_is_getenv((*access)->op) ? read_place(*access) : 0;
        void **place = map_place(&by_place, &key, sizeof key);
        *place = *place || (*access)->calls > 1 || !key ? (void *)&several : (void *)reads;
    }
    VEC_EACH (touch, history->touches) {
        const struct access *access = (*touch)->access;
        uint64_t key = op_is_getenv(access->op) ? read_place(access) : 0;
        if (access->test && !(*touch)->doubt && map_get(&by_place, &key, sizeof key) == reads &&
            !(image->host & HOST_RUST && rust_is_in_tests_body(access)))
            VEC_PUSH(*reads, (struct lone_read){.touch = *touch});
    }
    map_free(&by_place);
}

static bool is_changed(const struct history *history)
{
    VEC_EACH (use, history->uses) {
        if ((*use)->writes)
            return true;
    }
    return false;
}

/* The first test but EXCEPT that makes READ in RERUN, or NULL. */
static const char *find_caller(const struct rerun *rerun, const struct access *read,
                               const char *except)
{
    const struct resource *resource =
        rerun->image ? image_resource(rerun->image, read->name) : NULL;
    for (size_t i = 0; resource && i < resource->accesses.count; i++) {
        const struct access *seen = resource->accesses.items[i];
        if (op_is_getenv(seen->op) && seen->test && strcmp(seen->test->name, except) != 0 &&
            read_place(seen) == read_place(read))
            return seen->test->name;
    }
    return NULL;
}

static void conclude(struct settler *settler, const struct experiment *experiment,
                     const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)outcomes;
    VEC_EACH (read, *(lone_list *)experiment->context) {
        const struct access *recorded = read->touch->access;
        const char *caller = find_caller(rerun, recorded, recorded->test->name);
        if (caller && !read->second)
            read->second = image_test(settler->image, caller);
    }
}

static void conclude_pair(struct settler *settler, const struct experiment *experiment,
                          const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)settler;
    struct lone_read *read = experiment->context;
    read->proofs += find_caller(rerun, read->touch->access, outcomes[1].scheduled->test) &&
                    !find_caller(rerun, read->touch->access, outcomes[0].scheduled->test);
}

/* A leftover can also lead a second test to the same place, but then the first still reads. */
static void swap_callers(struct settler *settler, lone_list *reads)
{
    experiment_list experiments = {0};
    VEC_EACH (read, *reads) {
        const struct party *tests[] = {read->touch->test, read->second};
        for (int first = 0; read->second && first < 2; first++) {
            VEC_PUSH(experiments, (struct experiment){.resource = read->touch->name,
                                                      .is_alone = true,
                                                      .conclude = conclude_pair,
                                                      .context = read});
            schedule_add_turn(&VEC_LAST(experiments).schedule, tests[first]);
            schedule_add_turn(&VEC_LAST(experiments).schedule, tests[1 - first]);
        }
    }
    experiments_run(settler, &experiments);
}

/* Writers run last and one by one, so that no race takes another test to the same place. */
static void add_others(struct settler *settler, const party_list *others, struct experiment fresh,
                       experiment_list *experiments)
{
    size_t first = experiments->count, most = most_rivals_in(settler->image);
    for (int writers = 0; writers < 2; writers++) {
        VEC_EACH (test, *others) {
            if (settler_test_writes(settler, *test) != writers)
                continue;
            if (experiments->count == first ||
                VEC_LAST(*experiments).schedule.parties.count == most)
                VEC_PUSH(*experiments, fresh);
            struct schedule *schedule = &VEC_LAST(*experiments).schedule;
            if (writers || !schedule->parties.count)
                schedule_add_turn(schedule, *test);
            else
                schedule_add_party(schedule, 0, *test);
        }
    }
}

/* Some reruns have the tests that made no such read; another has those that did, backwards. */
static void move_reads(struct settler *settler, lone_list *reads)
{
    struct experiment fresh = {.resource = reads->items[0].touch->name,
                               .is_alone = true,
                               .conclude = conclude,
                               .context = reads},
                      callers = fresh;
    struct map is_caller = {0};
    party_list others = {0};
    VEC_EACH (read, *reads)
        *map_place(&is_caller, &read->touch->test, sizeof(struct party *)) = reads;
    const party_list *tests = &settler->image->tests;
    for (size_t i = 0; i < tests->count; i++) {
        const struct party *early = tests->items[i], *late = tests->items[tests->count - 1 - i];
        if (map_get(&is_caller, &late, sizeof(struct party *)))
            schedule_add_turn(&callers.schedule, late);
        if (!map_get(&is_caller, &early, sizeof(struct party *)))
            VEC_PUSH(others, early);
    }
    experiment_list experiments = {0};
    VEC_SORT(others, compare_party_times);
    add_others(settler, &others, fresh, &experiments);
    if (callers.schedule.parties.count > 1)
        VEC_PUSH(experiments, callers);
    else
        schedule_free(&callers.schedule);
    experiments_run(settler, &experiments);
    map_free(&is_caller);
    VEC_FREE(others);
}

touch_list lone_reads_that_cache(struct settler *settler)
{
    lone_list reads = {0};
    touch_list caching = {0};
    VEC_EACH (history, settler->races->histories.all) {
        if (settler_wants_history(settler, *history) && is_changed(*history))
            add_lone_reads(settler->image, *history, &reads);
    }
    if (reads.count)
        move_reads(settler, &reads);
    swap_callers(settler, &reads);
    VEC_EACH (read, reads) {
        if (read->proofs == 2)
            VEC_PUSH(caching, read->touch);
    }
    VEC_FREE(reads);
    return caching;
}
