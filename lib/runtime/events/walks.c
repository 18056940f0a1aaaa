#include "runtime/events/walks.h"

#include <string.h>

#include "runtime/events/access.h"
#include "runtime/events/state_reads.h"
#include "runtime/events/test_spans.h"
#include "runtime/events/unrecorded.h"
#include "runtime/record/process_state.h"
#include "runtime/scheduler/scheduler.h"

void walks_record(struct thread *self, const struct caller *caller)
{
    if (self->ignoring > 0)
        return;
    test_span_catch_up(self);
    if (runtime.directed)
        scheduler_before_access(self, "", 0);
    state_reads_record(self, caller, OP_WALK, "", VALUE_UNSET, access_latest_write());
    if (runtime.directed)
        scheduler_access(self, OP_WALK, EFFECT_NONE, "", 0);
}

__attribute__((noinline)) static size_t begin_walk(const struct caller *caller, const char *entry)
{
    /* Before any pause, after which the entry may be gone. */
    size_t length = NEXT(strlen)(entry);
    bool is_recorded = PEEK(runtime.runs_tests) || PEEK(runtime.tries_orders);
    struct thread *self = is_recorded ? thread_enter() : NULL;
    if (self)
        walks_record(self, caller);
    thread_leave(self);
    if (!is_recorded)
        unrecorded_copy();
    return length;
}

__attribute__((noinline)) static size_t measure(const char *text)
{
    /* Not environ[0] itself: another thread's setenv may be freeing that array. */
    if (UNLIKELY(text == PEEK(process_state.first_entry)))
        return begin_walk(&CALLER, text);
    return NEXT(strlen)(text);
}

void walks_start(void)
{
    platform_redirect_import("strlen", (platform_function)measure);
}
