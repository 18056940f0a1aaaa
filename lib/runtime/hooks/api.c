/* What the wrappers in envrace.h call. */
#include "runtime/events/test_binary.h"
#include "runtime/hooks/sync.h"
#include "runtime/hosts/detect.h"
#include "runtime/start.h"

EXPORT void envrace_hook_party(const char *name);
EXPORT void envrace_hook_lock(const void *lock, const char *name, int shared);
EXPORT void envrace_hook_unlock(const void *lock);
EXPORT void envrace_hook_ignore(int delta);

void envrace_hook_party(const char *name)
{
    runtime_start();
    struct thread *self = thread_enter();
    if (!self)
        return;
    /* Parties can leak values to each other on one thread, so their reads must be kept. */
    detect_host(self->id);
    test_binary_begin();
    ring_mark_run(&runtime.ring, RUN_RAN_TESTS);
    thread_record_name(self, RECORD_PARTY, name ? name : "", 0);
    self->epoch++;
    thread_leave(self);
}

void envrace_hook_lock(const void *lock, const char *name, int shared)
{
    runtime_start();
    struct thread *self = thread_idle();
    if (self)
        lockset_declared(self, (uintptr_t)lock, name, shared);
}

void envrace_hook_unlock(const void *lock)
{
    sync_unlocking(lock);
}

void envrace_hook_ignore(int delta)
{
    runtime_start();
    struct thread *self = thread_enter();
    if (self)
        self->ignoring = self->ignoring + delta > 0 ? self->ignoring + delta : 0;
    thread_leave(self);
}
