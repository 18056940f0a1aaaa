/* One finder for each kind of race. Each adds to races->all. */
#ifndef ENVRACE_ANALYSIS_RACES_FINDERS_H
#define ENVRACE_ANALYSIS_RACES_FINDERS_H

#include "analysis/races/race.h"

void find_value_races(struct races *races, const struct history *history);
void find_inherit_races(struct races *races, const struct history *history);
void find_leaks(struct races *races, const struct history *history);
void find_cached_values(struct races *races, const struct history *history);
void find_edited_buffer(struct races *races, const struct resource *resource);
void find_memory_races(struct races *races);

/* These add to races->standalone. */
void find_fork_races(struct races *races);
void find_dangling_pointers(struct races *races);

/* Whether a write can pull the environment from under ACCESS. */
bool memory_is_at_risk(const struct races *races, const struct access *access);

/* ACCESS as it bears on the environment's memory, with the doubt that it leaves. */
struct touch *memory_touch(const struct races *races, struct arena *arena,
                           const struct access *access);

/* Whether READ is made only for the first test that comes to it. */
bool memory_is_first_call(const struct races *races, const struct access *read);

static inline void races_add(struct races *races, enum race_kind kind, const char *name,
                             pair_list *pairs, const char *identity)
{
    struct race *race = race_make(races, kind, name, pairs, identity);
    if (race)
        VEC_PUSH(races->all, race);
}

#endif
