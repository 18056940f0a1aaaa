/*
 * Where a thread shows that it is inside a read whose own record may cycle out, and so must not be
 * written to again. Without it, a crash in a busy loop would leave no sign.
 */
#ifndef ENVRACE_RUNTIME_RECORD_REPEATS_H
#define ENVRACE_RUNTIME_RECORD_REPEATS_H

#include "runtime/record/thread.h"

/* A RECORD_REPEAT, which serves one thread after another. */
struct repeat_mark {
    _Atomic uint32_t owner;       /* a pid, or 0 */
    _Atomic bool is_evidence;     /* of a crash */
    struct access_result *result; /* NULL if there was no room */
    struct ring_slot slot;
};

void repeats_take_mark(struct thread *self);

/* What SELF is to count in, while it repeats the read at SEQ. */
static inline struct access_result *repeats_result(struct thread *self, uint32_t seq)
{
    if (UNLIKELY(!self->mark) && PEEK(runtime.threaded))
        repeats_take_mark(self);
    if (!self->mark || !self->mark->result || !ring_still_holds(&self->mark->slot))
        return &self->unseen_result;
    POKE(self->mark->result->value, (uint64_t)runtime.image << 32 | seq);
    return self->mark->result;
}

void repeats_thread_ends(struct thread *self);
void repeats_before_fork(void);

/* A call that will never return. */
struct open_call {
    uint32_t image;
    uint32_t seq;
    uint32_t first_write; /* those from this seq on ran meanwhile */
};

/* The next mark AFTER that one, or the first, whose process has died inside a read; or NULL. It is
 * handed out once, and stays as it is unless it is freed. */
struct repeat_mark *repeats_take_abandoned(struct open_call *call, struct repeat_mark *after);
void repeats_free_mark(struct repeat_mark *mark);

#endif
