#include "runtime/events/test_spans.h"

#include <string.h>

#include "runtime/hosts/mimic.h"
#include "runtime/scheduler/scheduler.h"
#include "trace/hash.h"

void test_span_end(struct thread *self)
{
    if (!self->span)
        return;
    self->span = 0;
    thread_record_name(self, RECORD_PARTY, "", 0);
    self->epoch++;
}

void test_span_begin(struct thread *self, const char *name)
{
    test_span_end(self);
    ring_mark_run(&runtime.ring, RUN_RAN_TESTS);
    self->span = hash_text(name) | 1;
    self->span_children = 0;
    /* These limits are meant for one test. */
    self->futex_records = 0;
    memset(self->state_reads, 0, sizeof self->state_reads);
    thread_record_name(self, RECORD_PARTY, name, 0);
    self->epoch++;
    scheduler_test_begins(self, name);
}

void test_span_follow_worker(struct thread *self)
{
    const char *trial = mimic_new_trial(self);
    if (trial)
        test_span_begin(self, trial);
}
