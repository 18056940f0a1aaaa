/* Recognising Rust's locks among the sampled words of an image's statics. */
#ifndef ENVRACE_ANALYSIS_HOSTS_RUST_LOCKS_H
#define ENVRACE_ANALYSIS_HOSTS_RUST_LOCKS_H

#include "analysis/model/model.h"

enum hold_mode {
    HOLD_FREE,
    HOLD_SHARED,
    HOLD_UNKNOWN,
    HOLD_EXCLUSIVE
};

enum lock_shape {
    SHAPE_BYTE, /* a mutex or flag, or a read-write lock only ever seen read-held */
    SHAPE_STD_RWLOCK,
    SHAPE_QUEUE_RWLOCK, /* std's on macOS */
    SHAPE_PARKING_RWLOCK,
    SHAPE_PERMIT,  /* tokio's mutex */
    SHAPE_PERMITS, /* tokio's read-write lock */
};

struct static_lock {
    const char *name;
    const struct record_sampled *sampled;
    uint32_t lock_word;
    unsigned lane; /* the byte within the word, for SHAPE_BYTE */
    enum lock_shape shape;
    enum hold_mode byte_mode; /* what being held means, for SHAPE_BYTE */
    bool has_futex;
    bool is_std;    /* Rust's own environment lock */
    bool is_proven; /* by its type or a wait on it; else it may be a counter or a flag */
    bool is_likely; /* enough to name it in a report, though not to clear a pair */
};

struct statics {
    VEC(struct static_lock) locks;
    bool has_serial_test;
};

struct sample {
    const struct word_state *lock_words;
    size_t count;
};

/* Empty for a record that has none. */
struct sample sample_of(const struct record_head *head);

void statics_find_locks(struct statics *statics, const struct image *image);
const char *statics_name(const struct image *image, const struct record_sampled *sampled,
                         unsigned word);
enum hold_mode static_lock_mode(const struct static_lock *lock, struct sample sample);
uint32_t static_lock_state(const struct static_lock *lock, struct sample sample);

#endif
