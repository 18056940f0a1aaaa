/* The locks that each access was made under. */
#ifndef ENVRACE_ANALYSIS_LOCKS_LOCKSET_H
#define ENVRACE_ANALYSIS_LOCKS_LOCKSET_H

#include "analysis/hosts/rust_locks.h"

/* Why one trace cannot settle a pair. */
enum doubt {
    DOUBT_NONE,
    DOUBT_HOLDER,
    DOUBT_READ_LOCK,
    DOUBT_NOT_A_LOCK,
    DOUBT_SERIAL_KEY,
    DOUBT_ONCE,
    DOUBT_ATOMICS,
    DOUBT_LOCK_ORDER,
    DOUBT_CHILD,
    DOUBT_EDITED_BUFFER,
    DOUBT_SWEEP,
};

enum lock_reach {
    REACH_ALL,
    REACH_MEMORY, /* held for one call at a time: Rust's environment lock, Python's GIL */
};

struct lock {
    const char *name;
    enum lock_reach reach;
    enum doubt doubt; /* that holding it leaves, however certainly */
    const struct static_lock *sampled;
    uint32_t key; /* of a sampled lock, the same in every run of one binary */
};

struct hold {
    const struct lock *lock;
    enum hold_mode mode;
    uint32_t certain; /* else another party may have been the holder */
};

/* Equal sets are one object. */
struct lockset {
    size_t count;
    struct hold holds[];
};

const struct lockset *holds_of(struct event *event);

/* Whether Rust's own environment lock was held by the thread that made EVENT. */
bool holds_std_lock(struct event *event);

/* Whether EVENT was, or may have been, made under #[serial] or #[parallel]. */
bool holds_serial_lock(struct event *event);

/* Settle whether EVENT's party held the sampled lock KEY. */
void holds_correct(struct event *event, uint32_t key, bool held);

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
struct exclusion_result holds_exclude(const struct lockset *one, const struct lockset *other,
                                      bool for_memory, bool by_thread);

void holds_free(struct image *image);

#endif
