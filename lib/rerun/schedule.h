/* An order to force. It names tests and threads as any run of the same program would. */
#ifndef ENVRACE_RERUN_SCHEDULE_H
#define ENVRACE_RERUN_SCHEDULE_H

#include "analysis/races/use.h"
#include "base/sets.h"
#include "trace/plan.h"

struct scheduled_party {
    const char *test; /* NULL outside a harness that can be told what to run */
    uint64_t lineage; /* of one thread; 0 for a test with the threads that it starts */
    uint32_t group;
};

/* As struct plan_step. */
struct step {
    uint32_t group;
    enum point point;
    uint32_t ordinal;
    const char *resource;
    bool under_std_lock;
    uint32_t hands_over;
    unsigned meets;
};

struct hidden {
    const char *resource;
    uint32_t shared_writes;
    bool spares_names;
};

/* So many of GROUP's reads of a hidden resource are shown its prior value. Without one, none is. */
struct sight {
    uint32_t group;
    const char *resource;
    uint32_t reads;
};

/* Zero-initialise it. It does not own its texts. */
struct schedule {
    unsigned flags; /* enum plan_flag */
    uint32_t group_count;
    VEC(struct scheduled_party) parties;
    VEC(struct step) steps;
    VEC(struct hidden) hidden;
    VEC(struct sight) sights;
    struct step blind;
    uint64_t slowest_party; /* these two are nanoseconds, as recorded */
    uint64_t all_parties;
};

void schedule_free(struct schedule *schedule);

/* PARTY joins GROUP, or for NEW_GROUP begins the next one. Returns the group. */
#define NEW_GROUP (NO_GROUP - 1)
uint32_t schedule_add_party(struct schedule *schedule, uint32_t group, const struct party *party);

void schedule_add_step(struct schedule *schedule, uint32_t group, struct step step);
void schedule_run_to_end(struct schedule *schedule, uint32_t group);

/* TEST runs from start to end, in a group of its own, after the steps so far. */
void schedule_add_turn(struct schedule *schedule, const struct party *test);

/* PAUSED runs to STEP, then RUNNING to its end. They are groups 0 and 1. */
struct schedule pair_schedule(const struct party *paused, struct step step,
                              const struct party *running);

/* MORE follows, in groups of its own. To an empty schedule, that makes a copy. */
void schedule_append(struct schedule *schedule, const struct schedule *more);

/* Keep only the whole tests that are keys of TESTS, and all single threads. */
void schedule_narrow(struct schedule *schedule, const struct map *tests);

/* A copy that lives in ARENA, and must not grow or be freed. */
const struct schedule *schedule_keep(struct arena *arena, const struct schedule *schedule);

/* The step that ends just after the first call of ACCESS, a touch of RESOURCE. */
struct step step_after(struct locksets *locksets, const struct access *access, const char *resource,
                       bool by_thread);

/* The steps that end just before that call, and inside one that moves the environment. */
struct step step_before(const struct access *access, bool by_thread);
struct step step_inside_move(const struct access *access, bool by_thread);

struct step step_before_fork(const struct access *fork, bool by_thread);

/* Equal for the same call in any run of the same binaries. */
uint64_t access_signature(const struct access *access);

/* TEST may be NULL, which names no party. */
bool scheduled_party_is(const struct scheduled_party *party, const char *test);

uint64_t party_lineage(const struct party *party);
uint64_t party_recorded_time(const struct party *party);

/* Of two party pointers, the slower first: tests that run side by side take as long as the slowest.
 */
int compare_party_times(const void *left, const void *right);
int compare_party_names(const void *left, const void *right); /* of tests */

/* The caller frees it. PROGRAM is the executable's base name. */
struct plan *schedule_to_plan(const struct schedule *schedule, const char *program,
                              uint64_t patience);

/* Have each read of what changed in IMAGE recorded. */
void plan_watch_changes(struct plan *plan, const struct image *image);

#endif
