#include "rerun/hosts/gtest_order.h"

#include <string.h>

enum {
    LARGEST_SEED = 99999,
    MOST_DRAWS = 30000000 /* of one search: a fraction of a second */
};

/* Suites and tests in the order in which they were registered. */
struct listed {
    VEC(uint32_t) suite_ends; /* among the tests */
    uint32_t death_suites;
    uint32_t test_count;
    struct map places; /* by name */
};

struct place {
    uint32_t suite;
    uint32_t test;
};

static const char *name_of(const json_t *object)
{
    const char *name = json_string_value(json_object_get(object, "name"));
    return name ? name : "";
}

static bool is_death_suite(const char *name)
{
    static const char mark[] = "DeathTest";
    size_t length = strlen(name);
    return strstr(name, "DeathTest/") ||
           (length >= strlen(mark) && strcmp(name + length - strlen(mark), mark) == 0);
}

static void read_listing(struct listed *listed, const json_t *listing, struct arena *arena)
{
    size_t index, within;
    const json_t *suite, *test;
    json_array_foreach(json_object_get(listing, "testsuites"), index, suite)
    {
        json_array_foreach(json_object_get(suite, "testsuite"), within, test)
        {
            const char *name = arena_format(arena, "%s.%s", name_of(suite), name_of(test));
            struct place place = {(uint32_t)index, listed->test_count++};
            *map_place(&listed->places, name, strlen(name)) =
                arena_copy(arena, &place, 1, sizeof place);
        }
        listed->death_suites += is_death_suite(name_of(suite));
        VEC_PUSH(listed->suite_ends, listed->test_count);
    }
}

/* Give each item from BEGIN up to END its turn. SCRATCH is as long as TURNS. */
static void shuffle(uint32_t *state, uint32_t *turns, uint32_t *scratch, uint32_t begin,
                    uint32_t end)
{
    for (uint32_t i = begin; i < end; i++)
        scratch[i] = i;
    for (uint32_t last = end; last-- > begin;) {
        uint32_t chosen = last;
        if (state && last > begin) {
            *state = (UINT32_C(1103515245) * *state + 12345) & INT32_MAX;
            chosen = begin + *state % (last - begin + 1);
        }
        turns[scratch[chosen]] = last;
        scratch[chosen] = scratch[last];
    }
}

struct search {
    struct listed listed;
    VEC(struct place) places; /* of the wanted tests that are listed */
    VEC(uint32_t) ranks;
    uint32_t *suite_turns;
    uint32_t *test_turns;
    uint32_t *scratch;
};

static void play(struct search *search, uint32_t seed)
{
    const struct listed *listed = &search->listed;
    uint32_t *state = seed ? &seed : NULL, begin = 0;
    shuffle(state, search->suite_turns, search->scratch, 0, listed->death_suites);
    shuffle(state, search->suite_turns, search->scratch, listed->death_suites,
            (uint32_t)listed->suite_ends.count);
    VEC_EACH (end, listed->suite_ends) {
        shuffle(state, search->test_turns, search->scratch, begin, *end);
        begin = *end;
    }
}

/* How many of the wanted tests come before the first that a later rank has overtaken. */
static size_t count_in_order(const struct search *search)
{
    size_t in_order = search->places.count;
    uint64_t earliest = UINT64_MAX, earliest_of_later_ranks = UINT64_MAX;
    for (size_t i = search->places.count; i-- > 0;) {
        const struct place *place = &search->places.items[i];
        uint64_t turn =
            (uint64_t)search->suite_turns[place->suite] << 32 | search->test_turns[place->test];
        if (i + 1 < search->ranks.count && search->ranks.items[i] != search->ranks.items[i + 1])
            earliest_of_later_ranks = earliest;
        if (turn > earliest_of_later_ranks)
            in_order = i;
        earliest = turn < earliest ? turn : earliest;
    }
    return in_order;
}

uint32_t gtest_seed_for(const json_t *listing, const struct ranked_test *tests, size_t count)
{
    struct arena arena = {0};
    struct search search = {0};
    read_listing(&search.listed, listing, &arena);
    for (size_t i = 0; i < count; i++) {
        const struct place *place =
            map_get(&search.listed.places, tests[i].name, strlen(tests[i].name));
        if (place) {
            VEC_PUSH(search.places, *place);
            VEC_PUSH(search.ranks, tests[i].rank);
        }
    }
    size_t draws = search.listed.suite_ends.count + search.listed.test_count;
    search.suite_turns = arena_allocate(&arena, draws, sizeof(uint32_t));
    search.test_turns = arena_allocate(&arena, draws, sizeof(uint32_t));
    search.scratch = arena_allocate(&arena, draws, sizeof(uint32_t));

    uint32_t best_seed = 0;
    size_t best = 0;
    for (uint32_t seed = 0;
         best < search.places.count && seed <= LARGEST_SEED && seed * draws < MOST_DRAWS; seed++) {
        play(&search, seed);
        size_t in_order = count_in_order(&search);
        if (in_order > best) {
            best = in_order;
            best_seed = seed;
        }
    }
    VEC_FREE(search.places);
    VEC_FREE(search.ranks);
    VEC_FREE(search.listed.suite_ends);
    map_free(&search.listed.places);
    arena_free(&arena);
    return best_seed;
}
