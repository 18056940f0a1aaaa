#include "runtime/events/plain_program.h"

#include "runtime/core/tool_link.h"
#include "runtime/events/access.h"
#include "runtime/events/files.h"
#include "runtime/events/walks.h"
#include "runtime/record/process_state.h"
#include "runtime/scheduler/scheduler.h"

enum {
    MOST_GUESSING_THREADS = 64
};

static _Atomic bool may_loop;

static void notice_copies(void)
{
    if (!(runtime.host_flags & HOST_RUST) || runtime.image_flags & IMAGE_BUILD_TOOL ||
        !access_exclude_writers())
        return;
    process_state_note_environment();
    walks_start();
    access_admit_writers();
}

void plain_program_begin(void)
{
    notice_copies();
    bool is_among_tests = ring_has_mark(&runtime.ring, RUN_RAN_TESTS) && !runtime.directed;
    if (!tool_link_has_reruns() || is_among_tests || PEEK(runtime.runs_tests) ||
        runtime.host_flags & HOST_MIMIC || !access_exclude_writers())
        return;
    files_follow();
    POKE(may_loop, !(runtime.host_flags & (HOST_RUST | HOST_PYTHON | HOST_GO)) &&
                       platform_looks_at_environ());
    POKE(runtime.tries_orders, true);
    access_admit_writers();
}

void plain_program_thread_begins(struct thread *self)
{
    if (!PEEK(may_loop) || self->id > MOST_GUESSING_THREADS)
        return;
    if (runtime.directed)
        scheduler_before_access(self, "", 0);
    /* The thread has no frame yet, so its routine stands for one. */
    struct setting setting = access_observe_locks(self);
    setting.stack = &self->stacks[0];
    *setting.stack = (struct cached_stack){.depth = 1, .frames = {(uintptr_t)self->routine + 1}};
    setting.stack->hash = hash_mix(0, setting.stack->frames[0]);
    struct access access = {.self = self, .op = OP_WALK, .name = "", .value = VALUE_UNSET};
    access_open_in(&access, &setting, runtime_class(RING_KEPT));
    access_close(&access);
    if (runtime.directed)
        scheduler_access(self, OP_WALK, EFFECT_NONE, "", 0);
}

void plain_program_created_thread(const struct caller *caller)
{
    struct thread *self = PEEK(may_loop) ? thread_enter() : NULL;
    if (self && self->id == 1 && PEEK(runtime.threads) <= MOST_GUESSING_THREADS)
        walks_record(self, caller);
    thread_leave(self);
}
