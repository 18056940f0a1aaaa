/* Tests as spans of a thread, in the harnesses that run many of them on one. SELF is busy. */
#ifndef ENVRACE_RUNTIME_EVENTS_TEST_SPANS_H
#define ENVRACE_RUNTIME_EVENTS_TEST_SPANS_H

#include "runtime/record/thread.h"

/* A test that begins ends the thread's last one. */
void test_span_begin(struct thread *self, const char *name);
void test_span_end(struct thread *self);

void test_span_follow_worker(struct thread *self);

/* Before anything that a test does is recorded or paused. */
static inline void test_span_catch_up(struct thread *self)
{
    if (UNLIKELY(self->is_worker))
        test_span_follow_worker(self);
}

#endif
