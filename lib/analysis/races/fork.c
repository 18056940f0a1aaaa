/*
 * A child is forked while another thread may be inside a call that holds libc's or std's
 * environment lock. That thread is not in the child, so the lock stays closed, and the child goes
 * on to take it.
 */
#include "analysis/model/names.h"
#include "analysis/races/finders.h"

/* The lock that a forked child needs. Each is held by more of the parent's calls than the one
 * before. */
enum wanted_lock {
    WANTS_LIBC,
    WANTS_STD_SHARED,
    WANTS_STD_ALONE,
    WANTED_LOCKS
};

typedef touch_list forks_by_want[WANTED_LOCKS];

static bool is_own_call(const struct access *access)
{
    return op_writes_variable(access->op) ||
           (op_is_getenv(access->op) && !(access->flags & ACCESS_IN_LIBC));
}

/* The child's first call for each want, before any exec, which would have begun another image. */
static void find_wants(const struct image *parent, const struct image *child,
                       const struct access *calls[WANTED_LOCKS])
{
    struct locksets *locksets = NULL;
    VEC_EACH (each, child->accesses) {
        const struct access *call = *each;
        bool writes = call->kind == ACCESS_KIND_WRITE;
        if (!is_own_call(call))
            continue;
        /* musl has no such lock, and what Apple's libc does with its own is not known. */
        if (writes && parent->record->libc == LIBC_GLIBC && !(call->flags & ACCESS_AT_STD_LOCK) &&
            !calls[WANTS_LIBC])
            calls[WANTS_LIBC] = call;
        enum wanted_lock want = writes ? WANTS_STD_ALONE : WANTS_STD_SHARED;
        if (!(parent->host & HOST_RUST) || calls[want])
            continue;
        locksets = locksets ? locksets : locksets_compute(child, NULL);
        if (call->flags & ACCESS_AT_STD_LOCK || lockset_has_std_lock(locksets, call))
            calls[want] = call;
    }
    if (locksets)
        locksets_free(locksets);
}

static void gather_forks(struct races *races, forks_by_want forks)
{
    VEC_EACH (each, races->image->wide_accesses) {
        const struct access *fork = *each, *calls[WANTED_LOCKS] = {0};
        if (fork->op != OP_FORK || !fork->child || !access_is_concurrent(fork))
            continue;
        find_wants(races->image, fork->child, calls);
        for (int want = 0; want < WANTED_LOCKS; want++) {
            struct touch touch = touch_of_access(fork);
            touch.child_read = calls[want];
            if (calls[want])
                VEC_PUSH(forks[want], arena_copy(&races->arena, &touch, 1, sizeof touch));
        }
    }
}

static bool keeps_out(const struct races *races, const struct access *call, enum wanted_lock want)
{
    if (!access_is_concurrent(call) || !is_own_call(call))
        return false;
    if (call->kind != ACCESS_KIND_WRITE && want != WANTS_STD_ALONE)
        return false;
    return want == WANTS_LIBC || lockset_has_std_lock(races->locksets, call);
}

/* The search for pairs needs a write on one side, and here any holder of the lock is as bad. */
static struct touch *as_write(struct races *races, const struct access *holder)
{
    struct access stand_in = *holder;
    lockset_of(races->locksets, holder); /* cached now, while it is the real access */
    stand_in.kind = ACCESS_KIND_WRITE;
    stand_in.flags &= (uint16_t)~ACCESS_KEEPS_OLD;
    struct touch touch = touch_of_access(arena_copy(&races->arena, &stand_in, 1, sizeof stand_in));
    if (holder->test && access_is_in_once(races->locksets, holder))
        touch.doubt = DOUBT_ONCE;
    return arena_copy(&races->arena, &touch, 1, sizeof touch);
}

static bool hung(const struct touch *fork)
{
    return fork->child_read->flags & ACCESS_AT_STD_LOCK ||
           (fork->child_read->unfinished &&
            fork->access->child->record->head.flags & IMAGE_FORKED_IN_WRITE);
}

static void find_pairs(struct races *races, touch_list *touches, enum wanted_lock want,
                       pair_list *found)
{
    VEC_EACH (access, races->image->accesses) {
        if (keeps_out(races, *access, want))
            VEC_PUSH(*touches, as_write(races, *access));
    }
    VEC_SORT(*touches, compare_touches);
    struct pairing pairing = races_pairing(races, true);
    /* Command holds std's lock across its fork, but a writer that waits for it closes it too. */
    pairing.ignores_call_locks = want != WANTS_LIBC;
    pair_list pairs = {0};
    pairs_find(&pairing, touches, &pairs);
    VEC_EACH (pair, pairs) {
        const struct touch *fork = pair_other(pair);
        if (fork->access->op != OP_FORK)
            continue;
        struct touch holder =
            touch_of_access(races->image->accesses.items[pair_write(pair)->access->index]);
        VEC_PUSH(*found, *pair);
        VEC_LAST(*found).touch = fork;
        VEC_LAST(*found).partner = arena_copy(&races->arena, &holder, 1, sizeof holder);
        if (hung(fork)) {
            VEC_LAST(*found).status = (struct pair_status){PAIR_RACING, DOUBT_NONE, NULL};
            VEC_LAST(*found).observed = true;
        }
    }
    VEC_FREE(pairs);
}

/* One race for each function that forks. */
static void add_races(struct races *races, const pair_list *pairs)
{
    struct group {
        const char *function;
        pair_list pairs;
    };
    VEC(struct group *) groups = {0};
    struct map by_function = {0};
    VEC_EACH (pair, *pairs) {
        const char *function = names_site(pair->touch->access)->function;
        function = function ? function : "";
        void **place = map_place(&by_function, function, strlen(function));
        if (!*place) {
            *place = arena_copy(&races->arena, &(struct group){.function = function}, 1,
                                sizeof(struct group));
            VEC_PUSH(groups, *place);
        }
        VEC_PUSH(((struct group *)*place)->pairs, *pair);
    }
    VEC_EACH (group, groups)
        VEC_PUSH(races->standalone,
                 race_make(races, RACE_FORK, "environ", &(*group)->pairs, (*group)->function));
    VEC_FREE(groups);
    map_free(&by_function);
}

void find_fork_races(struct races *races)
{
    forks_by_want forks = {0};
    pair_list pairs = {0};
    gather_forks(races, forks);
    for (int want = 0; want < WANTED_LOCKS; want++) {
        if (forks[want].count)
            find_pairs(races, &forks[want], (enum wanted_lock)want, &pairs);
        VEC_FREE(forks[want]);
    }
    add_races(races, &pairs);
    VEC_FREE(pairs);
}
