/* The orders worth forcing on a race's parties. */
#ifndef ENVRACE_RERUN_SCHEDULES_H
#define ENVRACE_RERUN_SCHEDULES_H

#include "rerun/recording.h"

/* One party paused at one access, facing all the parties that it may race with there. */
struct matchup {
    struct access *point;
    bool by_thread;
    access_list others; /* one access of each */
};

typedef VEC(struct matchup) matchup_list;
typedef VEC(struct schedule) schedule_list;

/* Likeliest first. Between tests their number grows with the writers, not with the pairs. */
matchup_list matchups_of(const struct race *race);
void matchups_free(matchup_list *matchups);

/* Pause POINT's party at its CALLth call there (from 0) and run the others, of which there are
 * none yet, to their end. */
struct schedule schedule_pausing(const struct race *race, const struct access *point, uint32_t call,
                                 bool by_thread);

/* For pools, whose threads differ between runs: whoever first does as LEAD, then as OTHER. */
struct schedule schedule_by_arrival(const struct race *race, const struct access *lead,
                                    const struct access *other);

/* Add the orders of two parties that would change what one of them reads, likeliest first. */
void schedules_harmful(const struct race *race, struct access *one, struct access *other,
                       bool by_thread, schedule_list *schedules);

/* Whether PARTY, a test, never writes the race's variable. */
bool schedule_only_reads(const struct race *race, const struct party *party);

/* The stored schedule, or the one most likely to fail. False if the race has none. */
bool schedule_for_replay(const struct race *race, struct schedule *schedule);

/* Nanoseconds that the parties took when they were recorded. */
uint64_t schedule_recorded_time(const struct schedule *schedule);
uint64_t party_lineage(const struct party *party);

/* The plan file for the library. The caller frees it. */
struct plan *schedule_to_plan(const struct schedule *schedule, const char *variable,
                              uint64_t patience, size_t *size);

/* In another run, any worker of a Rust pool may get the task that PARTY had. Returns the one that
 * comes TURN places after it, or PARTY if it is in no pool. */
struct party *party_stand_in(struct party *party, size_t turn);

#endif
