/* Tests as spans of a thread, in the harnesses that run many of them on one. SELF is busy. */
#ifndef ENVRACE_RUNTIME_EVENTS_TEST_SPANS_H
#define ENVRACE_RUNTIME_EVENTS_TEST_SPANS_H

#include "runtime/record/thread.h"

/* A test that begins ends the thread's last one. */
void test_span_begin(struct thread *self, const char *name);
void test_span_end(struct thread *self);

/* The access flags of a write of NAME that CALLER is about to make. No latch may be held. */
unsigned test_span_write_flags(const struct thread *self, const struct caller *caller,
                               const char *name, size_t length);

void test_span_follow_worker(struct thread *self);

/* Before anything that a test does is recorded or paused. */
static inline void test_span_catch_up(struct thread *self)
{
    if (UNLIKELY(self->is_worker))
        test_span_follow_worker(self);
}

#endif
