/* What a baseline holds, and a finding in the same terms. */
#ifndef ENVRACE_ACCEPT_ENTRY_H
#define ENVRACE_ACCEPT_ENTRY_H

#include <jansson.h>

#include "output/source_tree.h"

/* Stands for the test that happens to run a one-time initialiser. */
#define FIRST_CALLER "(whichever comes first)"

/* After the name of a lock that is held for reading. */
#define SHARED_SUFFIX " (shared)"

enum role {
    ROLE_UNKNOWN,
    ROLE_READS,
    ROLE_WRITES
};

/* A test with its threads, or a thread outside any test. */
struct user {
    const char *name;
    enum role role;
    bool guarded;       /* it uses the resource, but is not in the race */
    struct texts locks; /* surely held at all its accesses */
    const char *file;   /* that defines the test, below the checkout's top; NULL if unknown */
    json_t *stored;     /* its details as they were read, or NULL */

    /* Only of a finding's user. */
    struct texts possible_locks; /* with those that may have been another party's */
    bool is_first_caller;
    const struct report_access *access; /* may be NULL */
};

enum listed_outcome {
    LISTED_UNTRIED,
    LISTED_LATENT,
    LISTED_FAILS
};

struct entry {
    char id[sizeof((struct finding *)0)->id];
    const char *kind; /* this and the next may be NULL in a file that was edited */
    const char *variable;
    struct texts variables; /* if there are several */
    const char *program;    /* NULL in an entry of the first release, which has only users' names */
    const char *package;    /* NULL if unknown */
    enum listed_outcome outcome;
    VEC(struct user *) users;
    struct map users_by_name;
    json_t *stored; /* as it was read, for the keys that people have added; or NULL */
};

struct baseline {
    VEC(struct entry *) entries;
    struct map by_key;
    json_t *documents; /* those that were read, which its strings point into */
    struct arena arena;
};

struct baseline *baseline_new(void);
void baseline_free(struct baseline *baseline);

/* The entry with MODEL's id, kind, variable and program, which is added if there is none. */
struct entry *entry_for(struct baseline *baseline, const struct entry *model);

/* ENTRY's user called NAME, or NULL. */
struct user *entry_user(const struct entry *entry, const char *name);

/* Add a copy of USER, unless ENTRY has one of that name. Returns the one that it has now. */
struct user *entry_add_user(struct baseline *baseline, struct entry *entry,
                            const struct user *user);

/* PARTY's test if it is a test's thread, since which of those does the work can vary. Invalid bytes
 * are replaced, as they are in the file. */
const char *entry_user_name(struct arena *arena, const char *party);

/* FINDING as a new entry of BASELINE. Without a TREE, its users have no files. */
struct entry *entry_from_finding(struct baseline *baseline, const struct finding *finding,
                                 struct source_tree *tree);

#endif
