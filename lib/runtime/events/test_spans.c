#include "runtime/events/test_spans.h"

#include <string.h>

#include "runtime/hosts/detect.h"
#include "runtime/hosts/mimic.h"
#include "runtime/hosts/pytest.h"
#include "runtime/hosts/python.h"
#include "runtime/scheduler/scheduler.h"
#include "trace/hash.h"

void test_span_end(struct thread *self)
{
    if (!self->span)
        return;
    scheduler_test_ends(self);
    self->span = 0;
    thread_record_name(self, RECORD_PARTY, "", 0);
    self->epoch++;
}

void test_span_begin(struct thread *self, const char *name)
{
    test_span_end(self);
    ring_mark_run(&runtime.ring, RUN_RAN_TESTS);
    self->span = hash_text(name);
    self->span_children = 0;
    /* The limits on a thread's records are meant for one test, so each test starts afresh. */
    self->futex_records = 0;
    memset(self->state_reads, 0, sizeof self->state_reads);
    thread_record_name(self, RECORD_PARTY, name, 0);
    self->epoch++;
    scheduler_test_begins(self, name);
}

/* pytest runs a class's or a module's fixture as part of its first and its last test. */
unsigned test_span_write_flags(const struct thread *self, const struct caller *caller,
                               const char *name, size_t length)
{
    bool is_for_all = self->span && runtime.host_flags & HOST_PYTEST &&
                      python_is_interpreter(caller->pc) && !pytest_is_own_variable(name, length) &&
                      pytest_is_in_shared_fixture();
    return is_for_all ? ACCESS_IN_ONCE : 0;
}

void test_span_follow_worker(struct thread *self)
{
    const char *trial = mimic_new_trial(self);
    if (trial)
        test_span_begin(self, trial);
    else if (!self->span)
        detect_more(self->id, HOST_TESTS_UNTOLD);
}
