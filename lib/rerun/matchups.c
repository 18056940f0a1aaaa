#include "rerun/schedules.h"

#include "analysis/hosts/rust_frames.h"

enum {
    POINTS_PER_PARTY = 3,
    WRITES_COMPARED = 8
};

/* One party's part in a race. */
struct player {
    access_list accesses;
    size_t points;
};

struct roster {
    struct map by_party;
    VEC(struct player *) players; /* in the order of their most telling pair */
    struct arena arena;
};

static struct player *player_of(struct roster *roster, const struct party *party)
{
    void **place = map_place(&roster->by_party, &party, sizeof(struct party *));
    if (!*place) {
        *place = arena_allocate(&roster->arena, 1, sizeof(struct player));
        VEC_PUSH(roster->players, *place);
    }
    return *place;
}

static void roster_free(struct roster *roster)
{
    VEC_EACH (player, roster->players)
        VEC_FREE((*player)->accesses);
    VEC_FREE(roster->players);
    map_free(&roster->by_party);
    arena_free(&roster->arena);
}

static bool may_race(const struct race *race, struct access *write, struct access *other)
{
    if (race->kind == RACE_LEAK)
        return other->kind != ACCESS_KIND_WRITE && other->test != write->test;
    /* Whoever leads runs the Once, so a write in there can only be tried as the lead's. */
    if (other->kind == ACCESS_KIND_WRITE && traits_of_access(other) & TRAIT_ONCE &&
        !(traits_of_access(write) & TRAIT_ONCE))
        return false;
    if (race->kind == RACE_INHERIT && other->kind != ACCESS_KIND_CHILD)
        return false;
    return pairs_judge(&(struct pairing){0}, write, other, false).state >= PAIR_DOUBTFUL;
}

/* The first of OTHER's accesses that may race with one of WRITER's writes. */
static struct access *opposing_access(const struct race *race, const struct player *writer,
                                      const struct player *other)
{
    size_t compared = 0;
    VEC_EACH (write, writer->accesses) {
        if ((*write)->kind != ACCESS_KIND_WRITE || compared++ >= WRITES_COMPARED)
            continue;
        VEC_EACH (access, other->accesses) {
            if (may_race(race, *write, *access))
                return *access;
        }
    }
    return NULL;
}

/* A later write needs a pause of its own if it is under other locks or changes the value anew. */
static bool needs_own_pause(const matchup_list *matchups, size_t first, struct access *write,
                            uint64_t initial)
{
    for (size_t i = first; i < matchups->count; i++) {
        const struct access *point = matchups->items[i].point;
        bool opens_window = write->expected == initial && write->frames != point->frames;
        if (point == write || (lockset_of(write) == point->original->locks && !opens_window))
            return false;
    }
    return true;
}

static void add_for_writer(const struct race *race, const struct roster *roster,
                           const struct player *writer, uint64_t initial, matchup_list *matchups)
{
    size_t first = matchups->count;
    VEC_EACH (write, writer->accesses) {
        if ((*write)->kind != ACCESS_KIND_WRITE || matchups->count - first == POINTS_PER_PARTY ||
            !needs_own_pause(matchups, first, *write, initial))
            continue;
        struct matchup matchup = {.point = *write};
        lockset_of(*write);
        VEC_EACH (other, roster->players) {
            struct access *access = *other == writer ? NULL : opposing_access(race, writer, *other);
            if (access)
                VEC_PUSH(matchup.others, access);
        }
        if (matchup.others.count)
            VEC_PUSH(*matchups, matchup);
    }
}

static void add_between_tests(const struct race *race, matchup_list *matchups)
{
    struct roster roster = {0};
    VEC_EACH (pair, race->pairs) {
        if (pair->by_thread)
            continue;
        player_of(&roster, access_party(pair_write(pair), false));
        struct player *player = player_of(&roster, access_party(pair->access, false));
        VEC_PUSH(player->accesses, pair->access);
        /* Every pair's write is some pair's own, unless the read alone was seen to meet it. */
        player = player_of(&roster, access_party(pair->partner, false));
        if (!player->accesses.count)
            VEC_PUSH(player->accesses, pair->partner);
    }
    uint64_t initial = pairs_initial_value(&race->variable->accesses);
    VEC_EACH (player, roster.players)
        VEC_SORT((*player)->accesses, compare_accesses);
    VEC_EACH (player, roster.players)
        add_for_writer(race, &roster, *player, initial, matchups);
    roster_free(&roster);
}

/* A thread may be unable to reach its access until the other has made its own, so the one that came
 * first leads. For memory the reader does, as it can be held without holding Rust's lock. */
static struct access *leader_of(const struct race *race, const struct pair *pair)
{
    bool reader_can_lead = pair_other(pair)->kind == ACCESS_KIND_READ;
    if (race->kind == RACE_MEMORY && !pair->by_thread)
        return reader_can_lead ? pair_other(pair) : pair_write(pair);
    if (pair_other(pair)->kind == ACCESS_KIND_CHILD)
        return pair_write(pair);
    return pair->access->seq < pair->partner->seq ? pair->access : pair->partner;
}

static void add_by_pair(const struct race *race, matchup_list *matchups)
{
    struct map by_point = {0}, pairs = {0};
    struct arena arena = {0};
    VEC_EACH (pair, race->pairs) {
        if (!pair->by_thread && race->kind != RACE_MEMORY)
            continue;
        struct access *lead = leader_of(race, pair);
        struct access *other = lead == pair->access ? pair->partner : pair->access;
        const void *ends2[] = {access_party(lead, pair->by_thread),
                               access_party(other, pair->by_thread), NULL, NULL};
        void **tried = map_place(&pairs, ends2, sizeof ends2);
        *tried = *tried ? *tried : arena_allocate(&arena, 1, sizeof(size_t));
        ends2[2] = lead->frames;
        ends2[3] = other->frames;
        void **alike = map_place(&pairs, ends2, sizeof ends2);
        if (*alike || *(size_t *)*tried == POINTS_PER_PARTY)
            continue;
        *alike = &pairs;
        ++*(size_t *)*tried;

        const void *key[] = {lead, ends2[0]};
        void **index = map_place(&by_point, key, sizeof key);
        if (!*index) {
            *index = arena_copy(&arena, &matchups->count, 1, sizeof matchups->count);
            VEC_PUSH(*matchups, (struct matchup){.point = lead, .by_thread = pair->by_thread});
        }
        struct matchup *matchup = &matchups->items[*(size_t *)*index];
        bool listed = false;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an index means a matchup */
        VEC_EACH (known, matchup->others)
            listed |= access_party(*known, pair->by_thread) == ends2[1];
        if (!listed)
            VEC_PUSH(matchup->others, other);
    }
    map_free(&by_point);
    map_free(&pairs);
    arena_free(&arena);
}

matchup_list matchups_of(const struct race *race)
{
    matchup_list matchups = {0};
    /* Only libtest can be told which tests to run. */
    if (race->kind != RACE_MEMORY && image_is_libtest(race->image))
        add_between_tests(race, &matchups);
    if (race->pairs.items[0].status.doubt != DOUBT_EDITED_BUFFER)
        add_by_pair(race, &matchups);
    return matchups;
}

void matchups_free(matchup_list *matchups)
{
    VEC_EACH (matchup, *matchups)
        VEC_FREE(matchup->others);
    VEC_FREE(*matchups);
}
