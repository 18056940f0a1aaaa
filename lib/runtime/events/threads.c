#include "runtime/events/threads.h"

#include <string.h>

#include "runtime/core/latch.h"
#include "runtime/core/long_run.h"
#include "runtime/events/access.h"
#include "runtime/events/meetings.h"
#include "runtime/events/plain_program.h"
#include "runtime/events/test_binary.h"
#include "runtime/events/test_spans.h"
#include "runtime/hosts/detect.h"
#include "runtime/hosts/mimic.h"
#include "runtime/hosts/python.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/hosts/rust_thread_name.h"
#include "runtime/record/clocks.h"
#include "runtime/record/direct_edits.h"
#include "runtime/record/lockset.h"
#include "runtime/record/modules.h"
#include "runtime/record/process_state.h"
#include "runtime/record/repeats.h"
#include "runtime/record/stacks.h"
#include "runtime/scheduler/scheduler.h"
#include "trace/hash.h"

enum {
    LONGEST_BEGINNING = 100000000, /* nanoseconds */
    MOST_SPARES = 16,
    LASTING_HANDLES = 256
};

static struct thread main_thread;

/* The handles of ended threads whose start a long run keeps. Their join is kept too, or they would
 * seem to run on beside all that follows. */
static _Atomic uintptr_t lasting_handles[LASTING_HANDLES];

static _Atomic uintptr_t *place_of_handle(uint64_t handle)
{
    return &lasting_handles[hash_mix(0, handle) % LASTING_HANDLES];
}

static enum ring_class class_of_join(uint64_t handle)
{
    if (!long_run_has_begun())
        return runtime_class(RING_KEPT);
    uintptr_t expected = (uintptr_t)handle;
    return atomic_compare_exchange_strong(place_of_handle(handle), &expected, 0) ? RING_KEPT
                                                                                 : RING_CYCLING;
}

/* Stands for threads that have ended or cannot be followed. Always busy, so never written to. */
static struct thread *unfollowed(void)
{
    static struct thread sentinel;
    sentinel.busy = true;
    return &sentinel;
}

static struct latch spares_latch;
static struct thread *spares;
static unsigned spare_count;
static _Atomic uint32_t yet_to_begin;

static struct thread *allocate(void)
{
    struct thread *thread = NULL;
    if (latch_take_within(&spares_latch, 0)) {
        thread = spares;
        if (thread) {
            spares = thread->next_spare;
            spare_count--;
        }
        latch_drop(&spares_latch);
    }
    if (thread)
        memset(thread, 0, offsetof(struct thread, clock.facts));
    else
        thread = platform_map(sizeof *thread);
    if (!thread) {
        ring_count_loss(&runtime.ring);
        return NULL;
    }
    thread->id = atomic_fetch_add(&runtime.threads, 1) + 1;
    thread->busy = true;
    thread->ignoring = runtime.only_children;
    return thread;
}

static void release(struct thread *thread)
{
    if (thread == &main_thread)
        return;
    bool keep = false;
    if (latch_take_within(&spares_latch, 0)) {
        keep = spare_count < MOST_SPARES;
        if (keep) {
            thread->next_spare = spares;
            spares = thread;
            spare_count++;
        }
        latch_drop(&spares_latch);
    }
    if (!keep)
        platform_unmap(thread, sizeof *thread);
}

static void record_end(struct thread *self, enum record_type type, unsigned flags, uint8_t status)
{
    bool is_sampled = type == RECORD_EXIT || lock_words_want_thread_end();
    unsigned lock_words = is_sampled ? lock_words_sample(self) : 0;
    struct draft draft;
    enum ring_class kind = type == RECORD_EXIT ? RING_KEPT : runtime_class(RING_KEPT);
    struct record_end *end = draft_begin(&draft, type, self->id, kind, sizeof *end,
                                         lock_words * sizeof self->lock_words[0]);
    if (!end)
        return;
    end->head.flags = !is_sampled ? THREAD_UNSAMPLED : self->words_cut ? THREAD_WORDS_CUT : 0;
    end->head.flags |= (uint16_t)flags;
    end->status = status;
    end->lock_word_count = lock_words;
    draft_add(&draft, self->lock_words, lock_words * sizeof self->lock_words[0]);
    draft_commit(&draft);
}

void thread_record_exit(struct thread *self, unsigned flags, uint8_t status)
{
    record_end(self, RECORD_EXIT, flags, status);
}

static void thread_ended(void *value)
{
    struct thread *self = value;
    self->busy = true;
    test_span_end(self);
    access_check_dangling(self, NULL);
    repeats_thread_ends(self);
    if (runtime.is_audit)
        meetings_thread_ends(self);
    /* A join names its thread by the start, which must therefore outlast the end. */
    if (self->start_era && self->start_claims != PEEK(runtime.ring.header->claims))
        thread_renew_start(self, false);
    unsigned limits = (self->reaches_outside ? 0 : THREAD_STAYED_INSIDE) |
                      (self->has_connected ? 0 : THREAD_NEVER_CONNECTED);
    record_end(self, RECORD_THREAD_END, PEEK(runtime.follows_files) ? limits : 0, 0);
    if (self->start_kept_in == runtime.image && long_run_has_begun())
        POKE(*place_of_handle(platform_thread_handle()), (uintptr_t)platform_thread_handle());
    scheduler_thread_ends(self);
    platform_set_self(unfollowed());
    release(self);
}

static void count_join(struct thread *self)
{
    if (direct_edits_count_join() && access_exclude_writers()) {
        direct_edits_end_watching(self);
        access_admit_writers();
    }
}

static void note_new_thread(uint32_t thread, bool is_running)
{
    bool is_first = !PEEK(runtime.threaded);
    if (is_first)
        POKE(process_state.array, *platform_environ());
    detect_host(thread);
    if (is_first && runtime.is_audit)
        meetings_start();
    if (runtime.host_flags & HOST_LIBTEST)
        test_binary_begin();
    else if (is_first)
        plain_program_begin();
    if (direct_edits_count_start() && access_exclude_writers()) {
        direct_edits_begin_watching(!is_running);
        access_admit_writers();
    }
}

static struct thread *adopt(void)
{
    platform_set_self(unfollowed());
    struct thread *self = allocate();
    if (!self)
        return NULL;
    self->parent = 1;
    self->parent_seq = PEEK(runtime.seq);
    note_new_thread(self->id, true);
    platform_at_thread_end(thread_ended, self);
    platform_set_self(self);
    thread_record_start(self, THREAD_ADOPTED);
    scheduler_thread_begins(self);
    self->busy = false;
    return self;
}

void thread_start_main(void)
{
    main_thread.id = 1;
    main_thread.ignoring = runtime.only_children;
    main_thread.lineage = MAIN_LINEAGE;
    main_thread.bounds = platform_main_stack();
    POKE(runtime.threads, 1);
    thread_set_adopter(adopt);
    platform_set_self(&main_thread);
    scheduler_thread_begins(&main_thread);
}

/* A harness's, a tool's or an interpreter's stack holds no line of the user's. */
static bool shows_starting_line(void)
{
    return !(runtime.host_flags & (HOST_LIBTEST | HOST_MIMIC | HOST_PYTHON | HOST_GO)) &&
           !(runtime.image_flags & IMAGE_BUILD_TOOL);
}

struct thread *thread_prepare(const struct caller *caller, const void *attributes,
                              void *(*routine)(void *), void *argument)
{
    struct thread *self = thread_enter();
    if (!self)
        return NULL;
    note_new_thread(self->id, false);
    test_span_catch_up(self);
    struct thread *child = allocate();
    if (child) {
        child->routine = routine;
        child->argument = argument;
        child->parent = self->id;
        child->has_own_files = self->has_own_files;
        child->lineage = self->span ? hash_mix(hash_mix(0, self->span), ++self->span_children)
                                    : hash_mix(hash_mix(0, self->lineage), ++self->children);
        child->stack_size = platform_stack_size(attributes);
        if (!runtime.only_children)
            modules_note(self, (uintptr_t)routine);
        if (runtime.host_flags & HOST_RUST)
            rust_thread_name_take_hints(child);
        child->is_worker = runtime.host_flags & HOST_MIMIC && mimic_starts_worker(self);
        child->is_named = runtime.host_flags & HOST_PYTHON &&
                          python_name_new_thread(child->name, sizeof child->name);
        /* A test's lock, which may show only as a frame, covers the threads started under it. */
        bool in_test =
            runtime.host_flags & (HOST_LIBTEST | HOST_MIMIC) && (self->id != 1 || self->span);
        if (in_test || shows_starting_line()) {
            const struct cached_stack *stack = stacks_capture(self, caller);
            child->creator_depth = stack->depth;
            memcpy(child->creator_frames, stack->frames, stack->depth * sizeof stack->frames[0]);
        }
        if (in_test)
            lockset_pass_on(self, child);
        clocks_create(self, child);
        scheduler_thread_prepared(self, child);
        atomic_fetch_add(&yet_to_begin, 1);
    }
    thread_leave(self);
    return child;
}

void thread_created(const struct caller *caller, struct thread *child, bool started)
{
    if (!started) {
        struct thread *self = thread_enter();
        atomic_fetch_sub(&yet_to_begin, 1);
        scheduler_thread_abandoned(child);
        release(child);
        if (self)
            count_join(self);
        thread_leave(self);
    }
    if (runtime.directed)
        scheduler_wake_ends();
    if (started && PEEK(runtime.tries_orders))
        plain_program_created_thread(caller);
}

void thread_begin(struct thread *self, uintptr_t stack_top)
{
    if (self->stack_size && self->stack_size < stack_top)
        self->bounds = (struct stack_bounds){stack_top - self->stack_size, stack_top};
    platform_set_self(self);
    platform_at_thread_end(thread_ended, self);
    thread_record_start(self, 0);
    atomic_fetch_sub(&yet_to_begin, 1);
    if (self->is_named)
        thread_record_name(self, RECORD_THREAD_NAME, self->name, 0);
    scheduler_thread_begins(self);
    if (PEEK(runtime.tries_orders))
        plain_program_thread_begins(self);
    thread_leave(self);
}

void threads_await_beginnings(void)
{
    if (runtime.is_forked || !(runtime.host_flags & (HOST_LIBTEST | HOST_MIMIC)))
        return;
    uint64_t start = platform_now();
    while (atomic_load(&yet_to_begin) && platform_now() - start < LONGEST_BEGINNING)
        platform_yield();
}

void thread_named(const char *name)
{
    struct thread *self = thread_enter();
    if (!self || self->is_named) {
        thread_leave(self);
        return;
    }
    unsigned flags = 0;
    if (runtime.host_flags & HOST_RUST && strlen(name) == platform_thread_name_limit()) {
        if (rust_thread_name_complete(self, name))
            name = self->name;
        else
            flags |= NAME_CUT;
    }
    bool names_test = runtime.host_flags & HOST_LIBTEST && self->parent == 1 && !self->is_test;
    if (names_test) {
        flags |= NAME_OF_TEST;
        self->is_test = true;
        self->lineage = hash_text(name);
        ring_mark_run(&runtime.ring, RUN_RAN_TESTS);
    }
    thread_record_name(self, RECORD_THREAD_NAME, name, flags);
    if (names_test)
        scheduler_test_begins(self, name);
    thread_leave(self);
}

void thread_joined(uint64_t handle, uint32_t newest)
{
    struct thread *self = thread_enter();
    if (!self)
        return;
    count_join(self);
    /* libtest's joins order its tests only by accident. */
    bool is_harness = runtime.host_flags & HOST_LIBTEST && self->id == 1;
    struct draft draft;
    struct record_join *join = is_harness ? NULL
                                          : draft_begin_in(&draft, RECORD_JOIN, self->id,
                                                           class_of_join(handle), sizeof *join, 0);
    if (join) {
        join->handle = handle;
        join->newest_thread = newest;
        clocks_advance(self, join->head.seq);
        self->epoch++;
        draft_commit(&draft);
    }
    thread_leave(self);
}

void thread_after_fork(struct thread *self)
{
    latch_reset(&spares_latch);
    spares = NULL;
    spare_count = 0;
    if (!self) {
        platform_set_self(unfollowed());
        return;
    }
    self->mark = NULL;
    if (runtime.is_audit)
        meetings_after_fork(self);
    self->id = 1;
    self->is_test = self->is_worker = false;
    self->span = self->creator_lock_count = 0;
    self->words_cut = self->creator_locks_cut = false;
    self->clock.count = 0;
    self->clock_version++;
    self->epoch++;
}
