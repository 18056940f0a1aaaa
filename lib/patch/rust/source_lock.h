/* The static locks that a crate's tests have, and the ways to take each. */
#ifndef ENVRACE_PATCH_SOURCE_LOCK_H
#define ENVRACE_PATCH_SOURCE_LOCK_H

#include "patch/rust/reach.h"

/* The best first. */
enum entry_kind {
    ENTRY_GUARD,     /* a function that only returns the guard */
    ENTRY_REFERENCE, /* one that only returns the lock */
    ENTRY_STATIC
};

struct entry {
    enum entry_kind kind;
    const struct item *item;
};

struct source_lock {
    const struct item *item;
    struct reach reach; /* with the tests that the patch has given it so far */
    VEC(struct entry) entries;
    bool is_rwlock;
    bool is_async;
    bool is_std;
    bool is_in_cell; /* a OnceLock or OnceCell */
    bool holds_data;
    bool is_new;                     /* the patch adds it, so it has no tokens */
    bool is_settled;                 /* the patch relies on it, so it has to stay as it is */
    bool is_lifted;                  /* the patch has every test that comes to it take it first */
    struct source_lock *merged_into; /* or NULL */
};

typedef VEC(struct source_lock *) source_lock_list;

source_lock_list source_locks_find(struct arena *arena, const struct crate *crate);
void source_locks_free(source_lock_list *locks);

/* The function that LOCK lies in, if that does nothing but hand it out; else NULL. */
const struct entry *source_lock_wrapper(const struct source_lock *lock);

/* Whether NAME, from a trace, may be that of LOCK. */
bool source_lock_is_called(const struct source_lock *lock, const char *name);

/* Whether TOKEN, in USER, names LOCK or one of its entries. */
bool source_lock_is_named_by(const struct source_lock *lock, const struct item *user,
                             const struct token *token);

/* The expression for LOCK through ENTRY at PATH; with ENTRY_GUARD, for its guard. */
const char *source_lock_expression(struct arena *arena, const struct source_lock *lock,
                                   const struct entry *entry, const char *path);

/* Whether FUNCTION keeps the guard in a variable, or leaves all to one call of a function that
 * does. A lock that is taken anew for each step keeps no one out between the steps. */
bool source_lock_is_kept_by(const struct source_lock *lock, const struct item *function);

/* The `let` by which FUNCTION first takes LOCK, if it has the guard from there to its end; else
 * NULL. */
const struct token *source_lock_taken_at(const struct source_lock *lock,
                                         const struct item *function);

/* The `let _` that opens FUNCTION and drops the guard at once, if that is its one use; or NULL. */
const struct token *source_lock_discarded_at(const struct source_lock *lock,
                                             const struct item *function);

/* Whether a panic under LOCK would make its later holders panic too. */
bool source_lock_spreads_panics(const struct source_lock *lock);

#endif
