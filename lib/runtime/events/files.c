#include "runtime/events/files.h"

#include <fcntl.h>
#include <string.h>

#include "runtime/core/latch.h"
#include "runtime/events/child_folder.h"
#include "runtime/events/state_reads.h"
#include "runtime/events/test_spans.h"
#include "runtime/events/unrecorded.h"
#include "runtime/record/direct_edits.h"
#include "runtime/record/process_state.h"
#include "runtime/record/retention.h"
#include "runtime/scheduler/scheduler.h"

static const struct {
    enum file_use use;
    enum access_op read;
    const char *name;
    _Atomic uint64_t *value;
} resources[] = {
    {USES_FOLDER, OP_PATH, FOLDER_RESOURCE, &process_state.folder},
    {USES_UMASK, OP_CREATE, UMASK_RESOURCE, &process_state.umask},
};

enum {
    RESOURCES = sizeof resources / sizeof *resources
};

/* So that each write's old value is the one that it replaced. */
static struct latch writers;

void files_follow(void)
{
    process_state_refresh();
    if (!PEEK(runtime.follows_files))
        child_folder_start();
    POKE(runtime.follows_files, true);
}

/* ---- Reads ---- */

/* Rust passes nearly every path in a buffer on the stack, which needs no system call to read. */
static char first_byte(const char *path)
{
    const struct thread *self = platform_self();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    char byte;
    if (self && here >= self->bounds.low && here < (uintptr_t)path &&
        (uintptr_t)path < self->bounds.high)
        return *path;
    if (!platform_peek(&byte, (uintptr_t)path, 1))
        return '\0';
    return byte;
}

unsigned files_use_of(int base, const char *path)
{
    if (base != AT_FDCWD)
        return 0;
    char first = first_byte(path);
    return first && first != '/' ? USES_FOLDER : 0;
}

unsigned files_using(const struct caller *caller, unsigned uses)
{
    struct thread *self = thread_idle();
    if (self) {
        self->reaches_outside = true;
        self->has_connected |= (uses & USES_SERVER) != 0;
    }
    self = uses ? thread_enter() : NULL;
    if (!self || self->ignoring > 0 || self->has_own_files) {
        thread_leave(self);
        return 0;
    }
    test_span_catch_up(self);
    /* Every pause comes before the first record, which must tell what the call will find. */
    for (size_t i = 0; runtime.directed && i < RESOURCES; i++) {
        if (uses & resources[i].use)
            scheduler_before_access(self, resources[i].name, strlen(resources[i].name));
    }
    for (size_t i = 0; i < RESOURCES; i++) {
        uint64_t value = PEEK(*resources[i].value);
        if (uses & resources[i].use)
            state_reads_record(self, caller, resources[i].read, resources[i].name, value, value);
    }
    thread_leave(self);
    return runtime.directed ? uses : 0;
}

void files_used(unsigned uses)
{
    struct thread *self = uses ? thread_enter() : NULL;
    for (size_t i = 0; self && i < RESOURCES; i++) {
        if (uses & resources[i].use)
            scheduler_access(self, resources[i].read, EFFECT_NONE, resources[i].name,
                             strlen(resources[i].name));
    }
    thread_leave(self);
}

/* ---- Writes ---- */

/* After vfork a child runs as its parent's thread, but has a folder and a umask of its own. */
static bool is_vfork_child(void)
{
    return platform_pid() != runtime.pid;
}

/* Where no use is followed, all that can be said is that another thread might mind. */
static void note_unfollowed_write(enum access_op op, const char *name)
{
    struct thread *self = PEEK(runtime.threaded) ? thread_enter() : NULL;
    if (self && !self->has_own_files && !direct_edits_all_joined() && !is_vfork_child())
        unrecorded_call(op, name, strlen(name));
    thread_leave(self);
}

static void begin_write(struct access *access, const struct caller *caller, enum access_op op,
                        const char *name, _Atomic uint64_t *value)
{
    *access = (struct access){.op = op,
                              .effect = EFFECT_OVERWRITE,
                              .name = name,
                              .name_length = strlen(name),
                              .value = VALUE_PENDING};
    struct thread *self = PEEK(runtime.follows_files) && !is_vfork_child() ? thread_enter() : NULL;
    if (!PEEK(runtime.follows_files))
        note_unfollowed_write(op, name);
    if (self) {
        test_span_catch_up(self);
        access->flags = test_span_write_flags(self, caller, name, access->name_length);
    }
    if (self && runtime.directed && self->ignoring <= 0 && !self->has_own_files)
        scheduler_before_write(self, name, access->name_length);
    if (!self || self->has_own_files || !latch_take_or_lose(&writers)) {
        thread_leave(self);
        return;
    }
    access->self = self;
    if (self->ignoring > 0)
        return;
    access->old_value = PEEK(*value);
    access->flags |= retention_note_write(hash_text(name)) ? ACCESS_READS_CYCLED : 0;
    access_open(access, caller, RING_KEPT);
    modules_note_bypassers(self, true);
    self->epoch++;
}

static void end_write(struct access *access, uint64_t value)
{
    struct thread *self = access->self;
    access->value = value;
    access_close(access);
    latch_drop(&writers);
    if (runtime.directed && self->ignoring <= 0 && value != VALUE_FAILED)
        scheduler_access(self, access->op, access->effect, access->name, access->name_length);
    thread_leave(self);
}

void files_begin_chdir(struct access *access, const struct caller *caller, const char *path)
{
    /* A relative path reads the folder before it changes it. */
    if (PEEK(runtime.follows_files) && !is_vfork_child())
        files_used(files_using(caller, files_use_of(AT_FDCWD, path)));
    begin_write(access, caller, OP_CHDIR, FOLDER_RESOURCE, &process_state.folder);
}

void files_end_chdir(struct access *access, const char *path, bool succeeded)
{
    if (access->self) {
        if (succeeded)
            process_state_note_folder();
        end_write(access, succeeded ? PEEK(process_state.folder) : VALUE_FAILED);
        return;
    }
    /* Between a fork or a vfork and its exec. */
    struct thread *self = platform_self();
    if (self && !self->busy && succeeded && (!path || *path == '/') &&
        (runtime.is_forked || (PEEK(runtime.follows_files) && is_vfork_child())))
        self->child_own_folder = true;
}

void files_begin_umask(struct access *access, const struct caller *caller)
{
    begin_write(access, caller, OP_UMASK, UMASK_RESOURCE, &process_state.umask);
}

void files_end_umask(struct access *access, unsigned mask)
{
    if (!access->self)
        return;
    process_state_note_umask(mask);
    end_write(access, PEEK(process_state.umask));
}

void files_unshared(void)
{
    /* A lone thread shares with those that it starts later. */
    struct thread *self = PEEK(runtime.threaded) ? thread_idle() : NULL;
    if (self && !is_vfork_child())
        self->has_own_files = true;
}

void files_after_fork(void)
{
    latch_reset(&writers);
}
