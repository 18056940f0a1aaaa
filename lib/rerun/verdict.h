/* What all reruns showed about one race. */
#ifndef ENVRACE_RERUN_VERDICT_H
#define ENVRACE_RERUN_VERDICT_H

#include "analysis/races/race.h"
#include "rerun/schedule.h"
#include "rerun/world.h"

struct failure {
    const char *test; /* NULL for a plain program */
    const char *message;
    bool hangs;
    bool needs_leftover;
    struct trials trials;
    struct damaged_files damage;
    bool changes_files; /* the tests of its order remove or replace files, be they their own */
};

/* Two touches that a rerun brought together, or could not keep apart. One may be unrecorded. */
struct witness {
    const struct touch *write;
    const struct touch *other;
    bool by_thread;
};

struct verdict {
    const struct races *among;
    char id[RACE_ID_BYTES];
    enum race_kind race_kind;
    const char *resource;

    enum verdict_kind kind;
    enum doubt doubt; /* VERDICT_UNDECIDED: why it is only a suspect, if it is */
    const char *guard;
    const char *reason; /* why some pair was not settled */
    bool latent;
    bool unfinished;
    bool unexplained; /* a forced run failed, and no control did */
    size_t orders_tried;
    unsigned depth; /* to which the orders of tests were searched, or 0 */
    VEC(struct failure) failures;
    VEC(struct witness) witnesses;   /* the most telling first */
    party_list cleared;              /* the tests that are kept apart from all the others */
    party_list strays;               /* those with a thread that used it after they had ended */
    const struct schedule *schedule; /* VERDICT_CONFIRMED: the order that shows the race best */
    enum world world;                /* the one that its tests need */

    /* While it is being reached. */
    bool met;
    bool met_possibly;
    struct witness open;
};

/* A rerun under SCHEDULE brought WITNESS's touches together. */
void verdict_note_meeting(struct verdict *verdict, struct witness witness,
                          const struct schedule *schedule);

/* WITNESS's touches were neither brought together nor kept apart. DOUBT_NONE: they stay a finding.
 */
void verdict_leave_open(struct verdict *verdict, struct witness witness, enum doubt doubt,
                        const char *reason);

void verdict_note_stray(struct verdict *verdict, const struct party *test);
void verdict_note_guard(struct verdict *verdict, const char *guard);
void verdict_note_failure(struct verdict *verdict, struct failure failure, struct witness witness,
                          const struct schedule *schedule);

/* TEST's, or NULL. */
struct failure *verdict_failure(const struct verdict *verdict, const char *test);

static inline bool verdict_blames(const struct verdict *verdict, const char *test)
{
    return verdict_failure(verdict, test);
}

/* Whether it fails TEST, and another value is not likely to send that test to a real file. */
bool verdict_knows_worst(const struct verdict *verdict, const char *test);

/* Decide its kind. RACE is the recorded one, or NULL. */
void verdict_conclude(struct verdict *verdict, const struct race *race);
void verdict_free(struct verdict *verdict);

/* Whether RACE, unless its VERDICT clears it, is a suspect and no finding. VERDICT may be NULL. */
static inline bool race_is_suspect(const struct race *race, const struct verdict *verdict)
{
    if (verdict && verdict->kind == VERDICT_UNDECIDED)
        return verdict->doubt != DOUBT_NONE;
    return race->state != PAIR_RACING && !(verdict && verdict->kind == VERDICT_CONFIRMED);
}

/* A touch that only a rerun showed. Its stack is in terms of the recorded image. */
struct sighting {
    const struct party *test;
    const char *name;
    enum access_op op;
    uint64_t value;
    const uint64_t *frames;
    size_t depth;
};

/* What SIGHTING does not tell is taken from LIKE. */
struct touch *touch_unrecorded(const struct touch *like, const struct sighting *sighting);

/* The same for SEEN, a touch of a rerun. NULL if its test is not in the recording. */
struct touch *touch_as_seen(const struct touch *like, const struct touch *seen);

#endif
