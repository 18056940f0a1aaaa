/* A failure in a forced order, which no control has yet pinned on a race. */
#ifndef ENVRACE_RERUN_BLAME_SUSPICION_H
#define ENVRACE_RERUN_BLAME_SUSPICION_H

#include "rerun/blame/prior.h"
#include "rerun/blame/quote.h"
#include "rerun/settler.h"

struct culprit {
    struct verdict *verdict;
    struct witness witness;
    size_t hidden; /* its resource, among the suspicion's */
    bool matters;
    bool is_inseparable; /* it may matter, but can only be hidden along with one that does */
};

enum victim_state {
    VICTIM_OPEN,
    VICTIM_PROVEN,
    VICTIM_DISMISSED
};

struct victim {
    const char *test; /* NULL: the program */
    VEC(struct culprit) culprits;
    VEC(size_t) causes; /* the hidden resources that were found to matter */
    bool did_damage;

    /* While it is being tried. */
    enum victim_state state;
    bool has_failed_again;
    struct trials trials;
    double odds; /* against its failures being chance */
    struct quote quote;
    struct damaged_files damage; /* that each of its forced failures has done */
    const char *doubt;           /* why it may have failed only for the sandbox, or NULL */
    bool hangs;
    bool changes_files;
    bool fails_at_times; /* so that single controls tell nothing */
    bool is_unproven;    /* its trials have ended without a proof */
    bool is_tried_alone_next;
};

struct allowance {
    uint64_t reader;
    uint32_t reads;
};

/* A resource that the controls would like to hide. */
struct accused {
    const char *resource;
    struct prior_value prior;
    VEC(struct allowance) allowances;
    bool spares_names; /* it is hidden only from children */
    bool is_withheld;  /* a control had to show some reader the change */
};

/* A test's first change to a resource. */
struct change {
    const struct party *writer;
    const char *resource;
    uint32_t seq;
    struct prior_value prior;
};

struct suspicion {
    struct schedule forced;
    struct schedule crowd;   /* FORCED before it was narrowed to the victims and their culprits */
    struct schedule process; /* all that shared its rerun, if that was more */

    /* If it has parties, the victim is thought to need a value that this order gives it. */
    struct schedule harmless;
    bool needs_order;  /* no lock would give it that order */
    bool is_unhidable; /* or else HARMLESS is the only control that there can be */

    /* If its ordinal is set, a value is hidden from this one read, not from other groups. */
    struct step blind;
    uint64_t blind_place;

    const struct precedents *precedents;
    unsigned widenings;
    VEC(struct accused) hidden;
    size_t accused_count; /* the rest of HIDDEN have no culprit, and are only companions */
    VEC(struct change) changes;
    VEC(struct victim) victims;
    struct map damagers;  /* the tests that did damage in the rerun that raised it */
    bool hides_briefly;   /* a thread may rightly get the value once the writer has gone on */
    bool seeks_new_races; /* one more victim of a race that already fails a test is not wanted */
    bool is_deep;         /* nor a second cause beside one that is known to fail the same victim */
    bool needs_crowd;     /* the narrowed order has passed, and CROWD is yet to be tried */
    bool seems_futile;    /* a victim has failed every control of other orders */
    bool hangs;
    bool is_alone;
};

static inline bool suspicion_needs_value(const struct suspicion *suspicion)
{
    return suspicion->harmless.parties.count;
}

/* For an experiment's conclusion. RERUN ran FORCED, perhaps among other schedules. */
struct suspicion *suspicion_new(struct settler *settler, const struct schedule *forced,
                                const struct rerun *rerun);
void suspicion_free(struct suspicion *suspicion);

/* One like SUSPICION that has only VICTIM, untried. */
struct suspicion *suspicion_single_out(const struct suspicion *suspicion,
                                       const struct victim *victim);

/* RESOURCE's place among the hidden, or their count. */
size_t suspicion_find_hidden(const struct suspicion *suspicion, const char *resource);

/* The same, but it is added if it is new. */
size_t suspicion_add_hidden(struct suspicion *suspicion, const char *resource,
                            struct prior_value prior);

/* TEST may have failed through VERDICT's race. */
void suspicion_accuse(struct suspicion *suspicion, const char *test, struct verdict *verdict,
                      struct witness witness, struct prior_value prior);

/* The controls hide the writer's change from READ, by which it fills a cache itself in RERUN. */
void suspicion_blind(struct suspicion *suspicion, const struct rerun *rerun,
                     const struct access *read, bool by_thread);

/* Whether some victim is neither proven nor dismissed. */
bool suspicion_is_open(const struct suspicion *suspicion);

/* VICTIM has failed again in RERUN, a forced one. The first such failure is quoted. */
void victim_note_failure(struct settler *settler, struct victim *victim, const struct rerun *rerun);
void victim_quote(const struct settler *settler, struct victim *victim, const struct rerun *rerun);

static inline const char *victim_name(const struct victim *victim)
{
    return victim->test ? victim->test : "the program";
}

/* No control has failed as VICTIM did, and yet no culprit is proven. Each stays in doubt. */
void victim_leave_unexplained(const struct victim *victim, const char *reason);

/* Whether CULPRIT is blamed for VICTIM's failure already, and for damage if it did any. */
bool victim_is_known(const struct victim *victim, const struct culprit *culprit);

/* Whether blaming CULPRIT for VICTIM would tell nothing that is wanted. */
bool suspicion_knows(const struct suspicion *suspicion, const struct victim *victim,
                     const struct culprit *culprit);

#endif
