/*
 * Which listed user each party of a report stands for. A race is known by its kind, resource and
 * program, not by its id, which changes with a test's name. Each listed user is a place for one
 * party: the one of that name or, if that test is gone, the one that it has become.
 */
#ifndef ENVRACE_ACCEPT_MATCHING_H
#define ENVRACE_ACCEPT_MATCHING_H

#include "accept/entry.h"

/* A race of the report, and what is to become of it. */
struct judged_race {
    struct finding *finding;
    bool suppressed;
    bool accepted;
};

/* All of a report's findings and suspects, with the checkout that they came from. */
struct judging {
    struct judged_race *races;
    size_t count;
    struct report *report;
    struct source_tree *tree;
};

struct place {
    const struct entry *entry;
    const struct user *user; /* NULL: the party has none */
    bool is_inherited;       /* from a test that was renamed or moved */
};

enum change_kind {
    CHANGE_NONE,
    CHANGE_JOINED,
    CHANGE_LOST_LOCK,
    CHANGE_LOST_GUARD,
    CHANGE_WRITES
};

/* What makes a party new to a race. */
struct change {
    enum change_kind kind;
    const char *lock; /* CHANGE_LOST_LOCK */
};

struct match {
    const struct finding *finding;
    const struct entry *now;           /* the finding, as it would be listed */
    VEC(const struct entry *) entries; /* of its kind and resource, in any program */
    struct place *places;              /* one for each of now's users */
    /* Whether another run would give each user the same part. In a memory race or a leak, and when
     * the reruns were cut short, that depends on which orders happened to be tried. */
    bool has_steady_parties;
};

struct matching {
    const struct judging *judging;
    struct match *matches; /* one for each of the judging's races */
    struct baseline *present;
    bool was_cut_short; /* the budget ended the reruns */
    struct map taken;   /* from a listed user to the name of the party in its place */
};

void matching_find(struct matching *matching, const struct baseline *baseline,
                   const struct judging *judging);
void matching_free(struct matching *matching);

/* Whether ENTRY lists NOW's program, or names none. */
bool matching_same_program(const struct entry *entry, const struct entry *now);

/* Whether ENTRY lists MATCH's race in its program, or gives a place to one of its parties. */
bool matching_covers(const struct match *match, const struct entry *entry);

struct change matching_change(const struct match *match, size_t user_index);

/* The worst that the entries which cover MATCH have accepted; untried may be anything. */
enum listed_outcome matching_outcome(const struct match *match);

bool matching_began_to_fail(const struct match *match);
bool matching_accepts(const struct match *match);

/* Whether a party of this run stands for the listed USER. */
bool matching_is_taken(const struct matching *matching, const struct user *user);

/* Why this run could not have shown ENTRY's race even if all its tests ran, or NULL. */
const char *matching_obstacle(const struct matching *matching, const struct entry *entry);

/* Whether this run speaks for ENTRY's USER: it ran, has become another test, or was deleted. */
bool matching_has_checked(const struct matching *matching, const struct entry *entry,
                          const struct user *user);

/* Whether a race that the run does not show can be taken as gone. */
bool matching_is_reliable(const struct matching *matching);

enum entry_state {
    ENTRY_PRESENT,
    ENTRY_FIXED,
    ENTRY_UNCHECKED
};

enum entry_state matching_entry_state(const struct matching *matching, const struct entry *entry);

/* "3f9a1c (APP_SOCKET)", in the report's arena. */
const char *matching_entry_title(const struct matching *matching, const struct entry *entry);

#endif
