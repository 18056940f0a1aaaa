/* Tests that races tie together, and the ways to keep them apart. */
#ifndef ENVRACE_PATCH_GROUP_H
#define ENVRACE_PATCH_GROUP_H

#include "patch/additions.h"
#include "patch/needs.h"
#include "patch/rust/rust_imports.h"
#include "patch/rust/source_lock.h"

/* One function, which may stand for several tests. */
struct group_member {
    const struct item *function;
    VEC(const struct part *) parts;
    bool writes;
    bool may_panic;                /* it should, or it was seen to fail */
    bool is_newcomer;              /* the patch gives it the lock */
    bool locks_earlier;            /* it had the lock, but not throughout */
    const struct token *locked_at; /* where it takes the lock itself; NULL for its start */
};

typedef VEC(struct group_member) group_member_list;

/* What the groups of one crate share while a patch is made. */
struct suite {
    const struct crate *crate;
    const struct needs *needs; /* of all crates */
    source_lock_list locks;
    removal_list removals;
    struct map
        keys; /* of serial_test: from each that the patch relies on, or replaces, to its own */
    size_t groups_without_lock;
};

/* No function is in two groups of a crate, so each test gets one lock and none can be crossed. */
struct group {
    struct crate *crate;
    VEC(struct need *) needs;
    group_member_list members;
    struct patch_plan plan; /* the way that serves fills in its kind, its lock and what it merges */
    unsigned libraries;     /* a set of enum library: those that the user's style makes it use */
    bool restores_itself;   /* its way needs no guards */
    struct suite *suite;
    struct additions *additions;
    struct arena *arena;
};

typedef VEC(struct group *) group_list;

/* The groups of the needs that can be met. */
group_list groups_find(const struct needs *needs, struct additions *additions);
void groups_free(group_list *groups);

struct group_member *group_find_member(const struct group *group, const struct item *function);

/* The caller frees the list. */
item_list group_functions(const struct group *group);

/* Whether some member was seen to, of whatever kind. */
bool group_holds_a_lock(const struct group *group);

/* Whether GROUP, which holds no lock, may take one of unrelated tests. A few may; many would queue
 * for no reason. */
bool group_may_borrow(const struct group *group);

/* GROUP's first resource as part of a Rust name, in capitals. */
char *group_name(const struct group *group);

/* Note LOCK in the plan. */
void group_plan_lock(struct group *group, enum fix_kind kind, struct lock_ref lock);

/* The suite's conventions. Each edits the sources if it can serve, and else returns false. */
bool convention_static_lock(struct group *group);
bool convention_serial_test(struct group *group);
bool convention_serial_test_elsewhere(struct group *group); /* only other tests use it */
bool convention_temp_env(struct group *group);

/* The same at the user's wish, whatever the suite uses. Each returns why it cannot, or NULL. */
const char *style_serial_test(struct group *group);
const char *style_temp_env(struct group *group);

#endif
