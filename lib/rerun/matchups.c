#include "rerun/schedules.h"

#include "analysis/hosts/rust_frames.h"

enum {
    POINTS_PER_PARTY = 3,
    WRITES_COMPARED = 8
};

/* One party's part in a case. */
struct player {
    event_list events;
    size_t points;
};

struct roster {
    struct map by_party;
    VEC(struct player *) players; /* in the order of their most telling claim */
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
        VEC_FREE((*player)->events);
    VEC_FREE(roster->players);
    map_free(&roster->by_party);
    arena_free(&roster->arena);
}

static bool may_race(const struct case_file *file, struct event *write, struct event *other)
{
    if (file->kind == RACE_LEAK)
        return other->kind != EVENT_WRITE && other->test != write->test;
    /* Whoever leads runs the Once, so a write in there can only be tried as the lead's. */
    if (other->kind == EVENT_WRITE && traits_of_event(other) & TRAIT_ONCE &&
        !(traits_of_event(write) & TRAIT_ONCE))
        return false;
    if (file->kind == RACE_INHERIT && other->kind != EVENT_CHILD)
        return false;
    return pairs_judge(&(struct pairing){0}, write, other, false).standing >= STANDING_DOUBTFUL;
}

/* The first of OTHER's accesses that may race with one of WRITER's writes. */
static struct event *opposing_access(const struct case_file *file, const struct player *writer,
                                     const struct player *other)
{
    size_t compared = 0;
    VEC_EACH (write, writer->events) {
        if ((*write)->kind != EVENT_WRITE || compared++ >= WRITES_COMPARED)
            continue;
        VEC_EACH (event, other->events) {
            if (may_race(file, *write, *event))
                return *event;
        }
    }
    return NULL;
}

/* A later write needs a pause of its own if it is under other locks or changes the value anew. */
static bool needs_own_pause(const matchup_list *matchups, size_t first, struct event *write,
                            uint64_t baseline)
{
    for (size_t i = first; i < matchups->count; i++) {
        const struct event *point = matchups->items[i].point;
        bool opens_window = write->expected == baseline && write->frames != point->frames;
        if (point == write || (holds_of(write) == point->original->locks && !opens_window))
            return false;
    }
    return true;
}

static void add_for_writer(const struct case_file *file, const struct roster *roster,
                           const struct player *writer, uint64_t baseline, matchup_list *matchups)
{
    size_t first = matchups->count;
    VEC_EACH (write, writer->events) {
        if ((*write)->kind != EVENT_WRITE || matchups->count - first == POINTS_PER_PARTY ||
            !needs_own_pause(matchups, first, *write, baseline))
            continue;
        struct matchup matchup = {.point = *write};
        holds_of(*write);
        VEC_EACH (other, roster->players) {
            struct event *event = *other == writer ? NULL : opposing_access(file, writer, *other);
            if (event)
                VEC_PUSH(matchup.others, event);
        }
        if (matchup.others.count)
            VEC_PUSH(*matchups, matchup);
    }
}

static void add_between_tests(const struct case_file *file, matchup_list *matchups)
{
    struct roster roster = {0};
    VEC_EACH (claim, file->claims) {
        if (claim->by_thread)
            continue;
        player_of(&roster, event_party(claim_write(claim), false));
        struct player *player = player_of(&roster, event_party(claim->event, false));
        VEC_PUSH(player->events, claim->event);
        /* Every pair's write is some claim's own, unless the read alone was seen to meet it. */
        player = player_of(&roster, event_party(claim->partner, false));
        if (!player->events.count)
            VEC_PUSH(player->events, claim->partner);
    }
    uint64_t baseline = pairs_baseline(&file->variable->events);
    VEC_EACH (player, roster.players)
        VEC_SORT((*player)->events, compare_events);
    VEC_EACH (player, roster.players)
        add_for_writer(file, &roster, *player, baseline, matchups);
    roster_free(&roster);
}

/* A thread may be unable to reach its access until the other has made its own, so the one that came
 * first leads. For memory the reader does, as it can be held without holding Rust's lock. */
static struct event *leader_of(const struct case_file *file, const struct claim *claim)
{
    bool reader_can_lead = claim_other(claim)->kind == EVENT_READ;
    if (file->kind == RACE_MEMORY && !claim->by_thread)
        return reader_can_lead ? claim_other(claim) : claim_write(claim);
    if (claim_other(claim)->kind == EVENT_CHILD)
        return claim_write(claim);
    return claim->event->seq < claim->partner->seq ? claim->event : claim->partner;
}

static void add_by_claim(const struct case_file *file, matchup_list *matchups)
{
    struct map by_point = {0}, pairs = {0};
    struct arena arena = {0};
    VEC_EACH (claim, file->claims) {
        if (!claim->by_thread && file->kind != RACE_MEMORY)
            continue;
        struct event *lead = leader_of(file, claim);
        struct event *other = lead == claim->event ? claim->partner : claim->event;
        const void *pair[] = {event_party(lead, claim->by_thread),
                              event_party(other, claim->by_thread), NULL, NULL};
        void **tried = map_place(&pairs, pair, sizeof pair);
        *tried = *tried ? *tried : arena_allocate(&arena, 1, sizeof(size_t));
        pair[2] = lead->frames;
        pair[3] = other->frames;
        void **alike = map_place(&pairs, pair, sizeof pair);
        if (*alike || *(size_t *)*tried == POINTS_PER_PARTY)
            continue;
        *alike = &pairs;
        ++*(size_t *)*tried;

        const void *key[] = {lead, pair[0]};
        void **index = map_place(&by_point, key, sizeof key);
        if (!*index) {
            *index = arena_copy(&arena, &matchups->count, 1, sizeof matchups->count);
            VEC_PUSH(*matchups, (struct matchup){.point = lead, .by_thread = claim->by_thread});
        }
        struct matchup *matchup = &matchups->items[*(size_t *)*index];
        bool listed = false;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an index means a matchup */
        VEC_EACH (known, matchup->others)
            listed |= event_party(*known, claim->by_thread) == pair[1];
        if (!listed)
            VEC_PUSH(matchup->others, other);
    }
    map_free(&by_point);
    map_free(&pairs);
    arena_free(&arena);
}

matchup_list matchups_of(const struct case_file *file)
{
    matchup_list matchups = {0};
    /* Only libtest can be told which tests to run. */
    if (file->kind != RACE_MEMORY && image_is_libtest(file->image))
        add_between_tests(file, &matchups);
    if (file->claims.items[0].judgement.doubt != DOUBT_EDITED_BUFFER)
        add_by_claim(file, &matchups);
    return matchups;
}

void matchups_free(matchup_list *matchups)
{
    VEC_EACH (matchup, *matchups)
        VEC_FREE(matchup->others);
    VEC_FREE(*matchups);
}
