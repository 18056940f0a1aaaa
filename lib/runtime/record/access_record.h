/* The record of one access, with its stack and its locks. The thread is busy throughout. */
#ifndef ENVRACE_RUNTIME_RECORD_ACCESS_RECORD_H
#define ENVRACE_RUNTIME_RECORD_ACCESS_RECORD_H

#include "runtime/hosts/rust_lock_words.h"
#include "runtime/record/lockset.h"
#include "runtime/record/stacks.h"

/* What a call adds to the count in struct access_result. */
enum {
    CALL_INSIDE = 1,
    CALL_FINISHED = 2
};

/* An access whose record is committed while the call is still to come. */
struct access {
    struct thread *self; /* NULL if the call is not being recorded */
    enum access_op op;
    enum access_effect effect;
    unsigned flags;
    const char *name;
    size_t name_length;
    const char *extra;
    size_t extra_size;
    uint64_t old_value;
    uint64_t value;
    uint32_t seq;
    struct draft draft;
    struct access_result *result; /* NULL if there was no room */
};

/* The circumstances of one access. */
struct setting {
    struct cached_stack *stack;
    uint64_t locks; /* a hash; 0 if it holds none */
    unsigned lock_word_count;
};

/* All of the setting but the stack. */
static inline struct setting access_observe_locks(struct thread *self)
{
    struct setting setting = {.lock_word_count = lock_words_sample(self)};
    if (self->held_count || runtime.host_flags & HOST_PYTHON)
        setting.locks = lockset_settle(self);
    setting.locks += self->unlisted_locks;
    return setting;
}

__attribute__((always_inline)) static inline struct setting
access_observe(struct thread *self, const struct caller *caller)
{
    struct setting setting = access_observe_locks(self);
    setting.stack = stacks_capture(self, caller);
    return setting;
}

static inline uint64_t access_mix_lock_words(uint64_t key, const struct thread *self,
                                             const struct setting *setting)
{
    for (unsigned i = 0; i < setting->lock_word_count; i++)
        key = hash_mix(key,
                       (uint64_t)self->lock_words[i].lock_word << 32 | self->lock_words[i].state);
    return key;
}

/* Commit the record of ACCESS, whose description is filled in. Its draft has the class that it got.
 */
void access_open_in(struct access *access, const struct setting *setting, enum ring_class kind);
void access_open(struct access *access, const struct caller *caller, enum ring_class kind);
void access_close(struct access *access);

#endif
