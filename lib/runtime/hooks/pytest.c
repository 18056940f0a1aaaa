#include "runtime/hooks/pytest.h"

#include "runtime/events/python_environ.h"
#include "runtime/events/test_binary.h"
#include "runtime/events/test_spans.h"
#include "runtime/events/walks.h"
#include "runtime/hosts/pytest.h"

void pytest_before_setting(const struct caller *caller, const char *name, size_t length,
                           const char *value)
{
    struct thread *self = value && pytest_is_own_variable(name, length) ? thread_enter() : NULL;
    if (!self)
        return;
    struct text test = text_over(self->name, sizeof self->name);
    if (pytest_is_announcing() && pytest_begins_test(value, &test)) {
        test_binary_begin_harness(self, HOST_PYTEST);
        python_environ_follow();
        test_span_begin(self, self->name);
        /* What is made of a copy of os.environ is not seen, so any test may read anything. */
        walks_record(self, caller);
    }
    thread_leave(self);
}

void pytest_after_removing(const char *name, size_t length)
{
    struct thread *self = pytest_is_own_variable(name, length) ? thread_enter() : NULL;
    if (self && pytest_is_announcing())
        test_span_end(self);
    thread_leave(self);
}
