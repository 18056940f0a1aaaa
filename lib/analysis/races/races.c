#include "analysis/races/races.h"

#include "analysis/model/names.h"
#include "analysis/races/finders.h"

struct races *races_find(const struct image *image, const owner_facts *facts,
                         const set_up_facts *set_ups, bool sequential)
{
    struct races *races = must_allocate(1, sizeof *races);
    *races = (struct races){.image = image,
                            .locksets = locksets_compute(image, facts),
                            .clocks = clocks_new(image),
                            .tests_overlap = image->harness->tests_overlap && !sequential};
    histories_gather(&races->histories, image, races->locksets, set_ups);
    VEC_EACH (history, races->histories.all) {
        find_value_races(races, *history);
        find_leaks(races, *history);
        find_inherit_races(races, *history);
        find_cached_values(races, *history);
    }
    if (image->threaded) {
        VEC_EACH (resource, image->resources)
            find_edited_buffer(races, *resource);
        find_memory_races(races);
        find_fork_races(races);
    }
    find_dangling_pointers(races);
    return races;
}

void races_free(struct races *races)
{
    if (!races)
        return;
    VEC_EACH (history, races->histories.all) {
        lock_list *guards = map_get(&races->guards, history, sizeof(struct history *));
        if (guards)
            VEC_FREE(*guards);
    }
    map_free(&races->guards);
    VEC_FREE(races->all);
    VEC_FREE(races->standalone);
    histories_free(&races->histories);
    clocks_free(races->clocks);
    locksets_free(races->locksets);
    arena_free(&races->arena);
    free(races);
}

/* The pairs of one reading call site. */
struct reader {
    const char *identity;
    const struct race *race; /* one of the site's races; a leak only if it has no other */
    bool has_several_names;
    pair_list pairs;
};

race_list races_fold_by_reader(struct races *races, const race_list *possible)
{
    VEC(struct reader *) readers = {0};
    struct map by_site = {0};
    VEC_EACH (race, *possible) {
        VEC_EACH (pair, (*race)->pairs) {
            const struct frame *site = names_site(pair_other(pair)->access);
            void **place = map_place(&by_site, &site, sizeof(struct frame *));
            if (!*place) {
                struct reader reader = {site->function ? site->function : "", *race, false, {0}};
                *place = arena_copy(&races->arena, &reader, 1, sizeof reader);
                VEC_PUSH(readers, *place);
            }
            struct reader *reader = *place;
            reader->has_several_names |= strcmp(reader->race->name, (*race)->name) != 0;
            reader->race = reader->race->kind == RACE_LEAK ? *race : reader->race;
            VEC_PUSH(reader->pairs, *pair);
        }
    }
    race_list folded = {0};
    VEC_EACH (each, readers) {
        struct reader *reader = *each;
        bool several = reader->has_several_names;
        VEC_PUSH(folded,
                 race_make(races, reader->race->kind, several ? "environ" : reader->race->name,
                           &reader->pairs, several ? reader->identity : NULL));
    }
    VEC_FREE(readers);
    map_free(&by_site);
    return folded;
}
