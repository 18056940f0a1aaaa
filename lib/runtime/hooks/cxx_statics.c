#include "runtime/hooks/cxx_statics.h"

#include "runtime/record/thread.h"

static int (*next_acquire)(void *guard);
static void (*next_release)(void *guard), (*next_abort)(void *guard);

static int begin_set_up(void *guard)
{
    int is_first = next_acquire(guard);
    struct thread *self = is_first ? thread_idle() : NULL;
    if (self)
        self->static_set_ups++;
    return is_first;
}

static void leave_set_up(void)
{
    struct thread *self = thread_idle();
    if (self && self->static_set_ups)
        self->static_set_ups--;
}

static void finish_set_up(void *guard)
{
    leave_set_up();
    next_release(guard);
}

static void abort_set_up(void *guard)
{
    leave_set_up();
    next_abort(guard);
}

void cxx_statics_follow(void)
{
    if (!FIND_FUNCTION(next_acquire, "__cxa_guard_acquire") ||
        !FIND_FUNCTION(next_release, "__cxa_guard_release") ||
        !FIND_FUNCTION(next_abort, "__cxa_guard_abort"))
        return;
    platform_redirect_all_imports("__cxa_guard_release", (platform_function)finish_set_up);
    platform_redirect_all_imports("__cxa_guard_abort", (platform_function)abort_set_up);
    platform_redirect_all_imports("__cxa_guard_acquire", (platform_function)begin_set_up);
}
