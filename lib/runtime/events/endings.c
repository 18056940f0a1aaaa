#include "runtime/events/endings.h"

#include "runtime/core/table.h"
#include "runtime/events/access.h"
#include "runtime/events/threads.h"
#include "runtime/record/direct_edits.h"
#include "trace/hash.h"

/* For a thread that has been seen to end: the last one calls exit() if main did not. */
static void record_bare_exit(void)
{
    struct draft draft;
    if (!draft_begin(&draft, RECORD_EXIT, 1, RING_KEPT, sizeof(struct record_end), 0))
        return;
    draft.head->flags = THREAD_UNSAMPLED;
    draft_commit(&draft);
}

void endings_exit(void)
{
    static _Atomic uint32_t exited_image;
    if (!runtime_is_recording() || !PEEK(runtime.threaded) || platform_pid() != runtime.pid ||
        atomic_exchange(&exited_image, runtime.image) == runtime.image)
        return;
    /* If it is inside the runtime, a handler is ending the process for a crash or an interrupt. */
    struct thread *self = thread_enter();
    if (self) {
        if (access_exclude_writers()) {
            direct_edits_check(self);
            access_admit_writers();
        }
        thread_record_end(self, RECORD_EXIT);
    } else if (platform_self() && ((struct thread *)platform_self())->id == 0) {
        record_bare_exit();
    }
    thread_leave(self);
}

void endings_signal(int32_t target)
{
    static struct table signalled;
    struct thread *self = thread_enter();
    struct draft draft;
    struct record_signal *signal =
        self && (uint32_t)target != runtime.pid &&
                table_is_first_use(&signalled, hash_mix(runtime.image, (uint32_t)target) | 1)
            ? draft_begin(&draft, RECORD_SIGNAL, self->id, runtime_class(RING_KEPT), sizeof *signal,
                          0)
            : NULL;
    if (signal) {
        signal->target = target;
        draft_commit(&draft);
    }
    thread_leave(self);
}
