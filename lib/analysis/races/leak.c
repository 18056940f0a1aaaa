/* A test ends with a variable changed, and another depends on the value that it started with. */
#include "analysis/hosts/rust_frames.h"
#include "analysis/races/cleanup.h"
#include "analysis/races/races.h"

/* One test's use of the variable. */
struct use {
    struct access *dependence; /* a read that comes before any write of its own */
    struct access *last_write;
    struct access *set_up; /* its write inside a Once */
    uint64_t found;        /* the value that it first came upon */
    size_t reads_before_writing;
};

typedef VEC(struct use *) use_list;

static void take_access(struct use *use, struct access *access)
{
    bool sets = access->kind == ACCESS_KIND_WRITE && !(access_flags(access) & ACCESS_KEEPS_OLD);
    if (sets && !use->last_write) {
        /* A lone read before its own write only saves the old value. */
        if (use->reads_before_writing == 1 && use->dependence->kind == ACCESS_KIND_READ)
            use->dependence = NULL;
        if (use->found == VALUE_PENDING)
            use->found =
                access->record->op == OP_CLEARENV ? VALUE_PENDING : access->record->old_value;
    }
    if (sets) {
        if (traits_of_access(access) & TRAIT_ONCE)
            use->set_up = access;
        /* Putting back what the Once set leaves only the Once's change behind. */
        use->last_write = use->set_up && use->set_up->value == access->value ? use->set_up : access;
    } else if (access->kind != ACCESS_KIND_WRITE && !use->last_write) {
        if (!use->reads_before_writing++)
            use->dependence = access;
        if (access->kind == ACCESS_KIND_READ)
            use->found = access->value;
    }
}

static use_list gather_uses(struct arena *arena, const access_list *accesses)
{
    use_list uses = {0};
    struct map by_test = {0};
    VEC_EACH (access, *accesses) {
        if (!(*access)->test)
            continue;
        void **place = map_place(&by_test, &(*access)->test, sizeof(struct party *));
        if (!*place) {
            *place =
                arena_copy(arena, &(struct use){.found = VALUE_PENDING}, 1, sizeof(struct use));
            VEC_PUSH(uses, *place);
        }
        take_access(*place, *access);
    }
    map_free(&by_test);
    return uses;
}

/* Putting back what it found is no leak, even if that was another test's value. */
static bool leaks(const struct use *use, uint64_t initial)
{
    if (!use->last_write || use->last_write->value == initial)
        return false;
    const struct party *test = use->last_write->test;
    bool cut_short = image_is_libtest(test->head->image) && !test->head->end;
    return !cut_short && use->last_write->value != use->found;
}

static struct pair pair_between(struct access *access, struct access *partner, struct access *write,
                                struct access *read)
{
    enum doubt doubt = traits_of_access(write) & TRAIT_ONCE ? DOUBT_ONCE
                       : read->inherited_in_doubt           ? DOUBT_CHILD
                                                            : DOUBT_NONE;
    bool saw_it =
        read->kind == ACCESS_KIND_READ && read->value == write->value && read->seq > write->seq;
    if (!doubt && sweeps_may_hide(write, read, saw_it))
        doubt = DOUBT_CLEANUP;
    return (struct pair){.access = access,
                         .partner = partner,
                         .status = {doubt ? PAIR_DOUBTFUL : PAIR_RACING, doubt, NULL},
                         .observed = saw_it};
}

/* The worst pair for ACCESS among the first few of CANDIDATES. */
static void add_pair(pair_list *pairs, struct access *access, const access_list *candidates)
{
    enum {
        MOST_TRIED = 16
    };
    struct pair best = {0};
    for (size_t i = 0; i < candidates->count && i < MOST_TRIED; i++) {
        struct access *partner = candidates->items[i];
        bool is_write = access->kind == ACCESS_KIND_WRITE;
        struct pair pair =
            pair_between(access, partner, is_write ? access : partner, is_write ? partner : access);
        if (partner->test != access->test &&
            (pair.status.state * 2 + pair.observed > best.status.state * 2 + best.observed))
            best = pair;
    }
    if (best.access)
        VEC_PUSH(*pairs, best);
}

void races_find_leak(struct image *image, struct variable *variable, const access_list *accesses,
                     pair_list *pairs)
{
    if (!image->tests.count)
        return;
    struct arena arena = {0};
    access_list in_tests = {0}, leaking = {0}, depending = {0};
    VEC_EACH (access, variable->accesses) {
        if ((*access)->test)
            VEC_PUSH(in_tests, *access);
    }
    uint64_t initial = pairs_initial_value(&in_tests);
    use_list uses = gather_uses(&arena, accesses);
    VEC_EACH (use, uses) {
        if (leaks(*use, initial))
            VEC_PUSH(leaking, (*use)->last_write);
        if ((*use)->dependence)
            VEC_PUSH(depending, (*use)->dependence);
    }
    VEC_EACH (write, leaking)
        add_pair(pairs, *write, &depending);
    VEC_EACH (read, depending)
        add_pair(pairs, *read, &leaking);
    VEC_FREE(uses);
    VEC_FREE(in_tests);
    VEC_FREE(leaking);
    VEC_FREE(depending);
    arena_free(&arena);
}
