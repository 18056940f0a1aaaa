/* A failure in a forced order, which no control has yet pinned on a race. */
#ifndef ENVRACE_RERUN_SUSPICION_H
#define ENVRACE_RERUN_SUSPICION_H

#include "rerun/settler.h"

struct culprit {
    struct verdict *verdict;
    struct witness witness;
    size_t hidden; /* its resource, among the suspicion's */
    bool matters;
};

enum victim_state {
    VICTIM_OPEN,
    VICTIM_PROVEN,
    VICTIM_DISMISSED
};

struct victim {
    const char *test; /* NULL: the program */
    VEC(struct culprit) culprits;

    /* While it is being tried. */
    enum victim_state state;
    enum result results[2]; /* of the latest forced run and control */
    struct trials trials;
    double odds; /* against its failures being chance */
    char *message;
    bool hangs;
    bool failed_control;
};

struct suspicion {
    struct schedule forced;

    /* If it has parties, the victim is thought to need a value that this order gives it. */
    struct schedule harmless;

    /* If its ordinal is set, a value is hidden from this one read, not from other groups. */
    struct step blind;

    VEC(struct hidden) hidden;
    VEC(struct victim) victims;
    bool hides_briefly;   /* a thread may rightly get the value once the writer has gone on */
    bool seeks_new_races; /* one more victim of a race that already fails a test is not wanted */
    bool hangs;
    bool is_alone;
};

/* Adds one to settler->suspicions. RERUN ran FORCED, perhaps among other schedules. */
struct suspicion *suspicion_new(struct settler *settler, const struct schedule *forced,
                                const struct rerun *rerun);
void suspicion_free(struct suspicion *suspicion);

/* Adds one like SUSPICION that has only VICTIM, untried. */
void suspicion_single_out(struct settler *settler, const struct suspicion *suspicion,
                          const struct victim *victim);

/* TEST may have failed through VERDICT's race. Its first SET_UP_WRITES are meant for all. */
void suspicion_accuse(struct suspicion *suspicion, const char *test, struct verdict *verdict,
                      struct witness witness, uint32_t set_up_writes);

/* Whether blaming CULPRIT for VICTIM would tell nothing that is wanted. */
bool suspicion_knows(const struct suspicion *suspicion, const struct victim *victim,
                     const struct culprit *culprit);

/* How many writes of RESOURCE in RERUN came before the first that a test made for itself. */
uint32_t rerun_set_up_writes(const struct rerun *rerun, const char *resource);

/* How many came before SEQ. */
uint32_t rerun_writes_before(const struct rerun *rerun, const char *resource, uint32_t seq);

#endif
