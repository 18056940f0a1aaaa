/*
 * Which views are still wanted, and how deep each test has been searched. A view is wanted until a
 * rerun has shown it, or shown that its order leads elsewhere. What is wanted at the end leaves its
 * races unproven.
 */
#ifndef ENVRACE_RERUN_SEARCH_LEDGER_H
#define ENVRACE_RERUN_SEARCH_LEDGER_H

#include "rerun/search/views.h"

/* Of one view, or of one pair of tests that may meet on a resource. */
struct entry {
    bool is_closed;
    bool has_met;
    unsigned round; /* in which it was last planned */
    unsigned times_planned;
    unsigned attempts; /* that showed nothing */
    unsigned times_stuck;
    const char *reason; /* why it was closed unseen, if that leaves a doubt */
    enum doubt doubt;
};

/* A race that may be why one test has failed, and in how many orders. */
struct charge {
    const struct verdict *verdict;
    uint32_t resource;
    unsigned orders;
};

/* Of one test. */
struct account {
    unsigned depth;       /* to which all its views are closed */
    size_t views;         /* up to that depth */
    bool is_sure_reader;  /* it has a view that does not rest on a possible read */
    bool has_too_many;    /* at the next depth */
    bool is_finished;     /* it is searched no deeper */
    bool is_exhausted;    /* for it has no deeper order */
    unsigned lock_probes; /* that it has been in */
    VEC(struct charge) charges;
};

/* Zero-initialise it, but for the scripts. */
struct ledger {
    struct scripts *scripts;
    unsigned round;            /* the latest */
    VEC(unsigned) open_rounds; /* whose slow orders or controls may still be under way */
    size_t failures;           /* the orders that have been charged */
    struct map entries;
    struct map accounts;
    struct map first_charges; /* their rounds, by resource */
    struct arena arena;
};

void ledger_free(struct ledger *ledger);

struct account *ledger_account(struct ledger *ledger, const struct script *script);
struct entry *ledger_view(struct ledger *ledger, const struct script *reader, uint64_t key);
struct entry *ledger_pair(struct ledger *ledger, const struct meeting *meeting);

/* A read by MEETING's reader has found some test's change to that resource. */
void ledger_note_read(struct ledger *ledger, const struct meeting *meeting);

/* VICTIM has failed in one more order of ROUND, perhaps through VERDICT's race on RESOURCE. */
void ledger_charge(struct ledger *ledger, unsigned round, const struct script *victim,
                   const struct verdict *verdict, uint32_t resource);

/* Whether a resource of VIEW was first charged in an open round. Its controls may well make VIEW
 * needless. */
bool ledger_awaits_blame(const struct ledger *ledger, const struct view *view);

/* Whether every race in VIEW is known to fail a test. Deeper views of those tell nothing new. */
bool ledger_is_moot(const struct ledger *ledger, const struct view *view);

/* What a rerun for VIEW would settle, or NULL if nothing is left to gain from one. */
struct entry *ledger_wants(struct ledger *ledger, const struct view *view);

/* VIEW, whose entry is ENTRY, is to be run in this round. */
void ledger_plan(struct ledger *ledger, const struct view *view, struct entry *entry);

/* Leave VIEW's races unproven if the reruns could not settle it. False if they could. */
bool ledger_has_doubt(struct ledger *ledger, const struct view *view, bool leaves_open);

/* The depth to which every view of RESOURCE is seen or excluded. */
unsigned ledger_depth(struct ledger *ledger, uint32_t resource);

enum race_kind meeting_kind(const struct meeting *meeting);
struct witness meeting_witness(const struct meeting *meeting);
struct verdict *meeting_verdict(const struct scripts *scripts, const struct meeting *meeting,
                                enum race_kind kind);

#endif
