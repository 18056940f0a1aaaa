/* The locks that each access was made under. */
#ifndef ENVRACE_ANALYSIS_LOCKS_LOCKSET_H
#define ENVRACE_ANALYSIS_LOCKS_LOCKSET_H

#include "analysis/hosts/rust_frames.h"
#include "analysis/hosts/rust_locks.h"
#include "analysis/hosts/rust_mutexes.h"
#include "analysis/kinds.h"

enum lock_reach {
    REACH_ALL,
    REACH_MEMORY, /* held for one call at a time: Rust's environment lock, Python's GIL */
};

struct lock {
    const char *name;
    enum lock_reach reach;
    enum doubt doubt; /* that holding it leaves, however certainly */
    const struct static_lock *sampled;
    uint32_t key;                    /* of a sampled lock, the same in every run of one binary */
    const struct held_lock *hooked;  /* its first hold, if the library saw it taken */
    const struct mutex_static *home; /* of a hooked lock that is a Rust static */
};

struct hold {
    const struct lock *lock;
    enum hold_mode mode;
    uint32_t certain; /* else another party may have been the owner */
};

/* Equal sets are one object. */
struct lockset {
    size_t count;
    struct hold holds[];
};

/* Whether an access's party held a sampled lock, as a rerun without company showed. */
struct owner_fact {
    uint32_t image;
    uint32_t seq;
    uint32_t key;
    bool held;
};

typedef VEC(struct owner_fact) owner_facts;

/* The table for one image. FACTS may be NULL. */
struct locksets *locksets_compute(const struct image *image, const owner_facts *facts);
void locksets_free(struct locksets *table);
struct traits *locksets_traits(const struct locksets *table);

static inline bool access_is_in_once(const struct locksets *table, const struct access *access)
{
    return traits_of_access(locksets_traits(table), access) & TRAIT_ONCE;
}

const struct lockset *lockset_of(struct locksets *table, const struct access *access);

/* Whether Rust's own environment lock was held by the thread that made ACCESS. */
bool lockset_has_std_lock(struct locksets *table, const struct access *access);

/* These two return NULL if it is not held. */
const struct hold *lockset_find(const struct lockset *set, const struct lock *lock);
const struct hold *lockset_serial_hold(const struct lockset *set); /* #[serial] or #[parallel] */

enum exclusion {
    EXCLUDES_NOT,
    EXCLUDES_PERHAPS,
    EXCLUDES
};

struct exclusion_result {
    enum exclusion exclusion;
    enum doubt doubt;
    const struct lock *lock;
};

/* BY_THREAD: the two are threads of one party, so a lock of that party's may be neither's. */
struct exclusion_result locksets_exclude(const struct lockset *one, const struct lockset *other,
                                         bool for_memory, bool by_thread);

#endif
