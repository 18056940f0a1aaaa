#include "runtime/events/endings.h"

#include "runtime/core/table.h"
#include "runtime/events/access.h"
#include "runtime/events/threads.h"
#include "runtime/hosts/test_selection.h"
#include "runtime/record/direct_edits.h"
#include "runtime/record/modules.h"
#include "trace/hash.h"

static _Atomic int expected_status;
static bool has_exit_handler;

/* For a thread that has been seen to end: the last one calls exit() if main did not. */
static void record_bare_exit(unsigned flags, uint8_t status)
{
    struct draft draft;
    struct record_end *end = draft_begin(&draft, RECORD_EXIT, 1, RING_KEPT, sizeof *end, 0);
    if (!end)
        return;
    end->head.flags = (uint16_t)(THREAD_UNSAMPLED | flags);
    end->status = status;
    draft_commit(&draft);
}

void endings_exit(int status)
{
    static _Atomic uint32_t exited_image;
    bool is_failure = (uint8_t)status && !runtime.is_forked;
    if (!runtime_is_recording() || !(PEEK(runtime.threaded) || is_failure) ||
        platform_pid() != runtime.pid ||
        atomic_exchange(&exited_image, runtime.image) == runtime.image)
        return;
    /* If it is inside the runtime, a handler is ending the process for a crash or an interrupt. */
    struct thread *self = thread_enter();
    unsigned flags = is_failure ? test_selection_after_failure() : 0;
    if (self && PEEK(runtime.threaded)) {
        threads_await_beginnings();
        if (access_exclude_writers()) {
            direct_edits_check(self);
            access_admit_writers();
        }
        thread_record_exit(self, flags, (uint8_t)status);
    } else if (self || (platform_self() && ((struct thread *)platform_self())->id == 0)) {
        record_bare_exit(flags, (uint8_t)status);
    }
    thread_leave(self);
}

void endings_expect(int status)
{
    POKE(expected_status, status);
}

static void after_destructors(int status, void *unused)
{
    (void)unused;
    endings_exit(status);
}

/* Only glibc tells what main() returned. */
void endings_start(void)
{
    int (*add_handler)(void (*)(int, void *), void *);
    has_exit_handler = runtime.description.libc == LIBC_GLIBC &&
                       FIND_FUNCTION(add_handler, "on_exit") &&
                       add_handler(after_destructors, NULL) == 0;
}

void endings_unload(void)
{
    modules_note_late_bypassers();
    if (!has_exit_handler)
        endings_exit(PEEK(expected_status));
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
