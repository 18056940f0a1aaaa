#include "runtime/events/children.h"

#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/lists.h"
#include "runtime/core/text.h"
#include "runtime/core/trace_file.h"
#include "runtime/events/access.h"
#include "runtime/events/files.h"
#include "runtime/events/swaps.h"
#include "runtime/events/test_spans.h"
#include "runtime/events/threads.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/record/clocks.h"
#include "runtime/record/dangling.h"
#include "runtime/record/image.h"
#include "runtime/record/modules.h"
#include "runtime/record/repeats.h"
#include "runtime/scheduler/scheduler.h"

/* In a forked child: the array that it inherited, which Rust replaces before it calls execvp. */
static char **inherited_environ;

/* The array itself is never read again: bash and Perl free it with no call to libc. */
static char **inherited_copy;
static bool inherited_is_unknown;

/* Once the child has changed its environment through libc, its own records tell what it passes on.
 */
static char **unchanged_inherited_environ(void)
{
    return access_has_written() ? NULL : inherited_environ;
}

static void remember_inherited_environ(void)
{
    bool matters = !(runtime.image_flags & IMAGE_BUILD_TOOL);
    inherited_environ = *platform_environ();
    /* A write that the fork cut short may have left environ pointing to freed memory. */
    inherited_copy = matters && !access_is_being_written() ? environment_copy() : NULL;
    inherited_is_unknown = matters && !inherited_copy;
}

static void record_outcome(struct thread *self, uint32_t access_seq, uint32_t pid)
{
    struct draft draft;
    struct record_child *child =
        draft_begin(&draft, RECORD_CHILD, self->id, RING_KEPT, sizeof *child, 0);
    if (!child)
        return;
    child->access_seq = access_seq;
    child->pid = pid;
    draft_commit(&draft);
}

size_t children_scratch_count(char *const *environment)
{
    /* Only macOS has children that the library would kill. */
    size_t count = 1;
    if (runtime.description.libc != LIBC_APPLE || list_check(environment) == LIST_UNREADABLE)
        return count;
    while (environment && environment[count - 1] && count < CHILD_SCRATCH_MOST)
        count++;
    return count;
}

static bool has_variable(char *const *environment, const char *name)
{
    return environment_find(environment, name, strlen(name));
}

/* Whether cargo made ENVIRONMENT for a program of the user's: no compiler, and no build script. */
static bool is_cargos_run(char *const *environment)
{
    return has_variable(environment, "CARGO_MANIFEST_DIR") &&
           !has_variable(environment, "CARGO_CRATE_NAME") && !has_variable(environment, "NUM_JOBS");
}

static void describe_overrides(struct access *access, char *const *environment, bool is_readable)
{
    struct text names = text_over(access->self->overrides, sizeof access->self->overrides);
    bool is_inherited = unchanged_inherited_environ();
    bool compares = !(runtime.image_flags & IMAGE_BUILD_TOOL) && PEEK(runtime.threaded);
    if (is_readable && is_inherited && inherited_copy)
        environment_differences(&names, inherited_copy, environment);
    else if (is_readable && compares && environment_is_readable())
        environment_differences(&names, *platform_environ(), environment);
    else
        names.cut = compares || !is_readable;
    access->flags |= ACCESS_OWN_ENVIRONMENT;
    if (names.cut || (is_inherited && inherited_is_unknown))
        access->flags |= ACCESS_OVERRIDES_CUT;
    access->extra = names.bytes;
    access->extra_size = names.length;
}

static void describe_environment(struct access *access, char *const *environment)
{
    char **inherited = unchanged_inherited_environ();
    char **parent = inherited ? inherited : *platform_environ();
    bool is_own = environment != parent;
    if (!access_exclude_writers()) {
        if (is_own)
            ring_count_loss(&runtime.ring);
        return;
    }
    dangling_check_list(access->self, environment);
    char *const *passed = is_own ? environment : *platform_environ();
    bool is_readable = runtime.only_children || list_check(passed) != LIST_UNREADABLE;
    if (is_own)
        describe_overrides(access, environment, is_readable);
    if (is_readable && !environment_preloads_library(passed))
        access->flags |= ACCESS_DROPS_LIBRARY;
    /* Even if the library cannot load there, this run must be the one that is reported. */
    if (is_readable && runtime.image_flags & IMAGE_BUILD_TOOL && is_cargos_run(passed))
        ring_mark_run(&runtime.ring, RUN_RAN_TESTS);
    access_admit_writers();
}

void children_starting(struct child_start *start, const struct caller *caller)
{
    struct thread *self = thread_enter();
    char *const *given = start->environment;
    if (start->program && start->scratch_count > 1) {
        start->environment =
            platform_child_environment(start->program, start->flags & ACCESS_SEARCHES_PATH, given,
                                       start->scratch, start->scratch_count);
    }
    if (self && self->starts_shell && !start->replaces_image) {
        self->starts_shell = false;
    } else if (self && start->program) {
        /* After vfork the child runs as its parent's thread, in its parent's memory. */
        uint32_t pid = start->replaces_image ? platform_pid() : runtime.pid;
        bool is_exec = start->replaces_image && pid == runtime.pid;
        struct access access = {.self = self,
                                .op = is_exec ? OP_EXEC : OP_SPAWN,
                                .flags = start->flags,
                                .name = start->program,
                                .name_length = strlen(start->program)};
        if (strchr(start->program, '/'))
            access.flags &= ~(unsigned)ACCESS_SEARCHES_PATH;
        if (start->environment != given)
            access.flags |= ACCESS_CHILD_SPARED;
        if (!trace_file_is_own())
            access.flags |= ACCESS_OTHER_USER;
        if (self->child_own_folder)
            access.flags |= ACCESS_OWN_FOLDER;
        self->child_own_folder &= is_exec; /* a search of PATH may try again */
        test_span_catch_up(self);
        start->is_directed = runtime.directed && !start->replaces_image;
        if (start->is_directed)
            scheduler_before_access(self, "", 0);
        access_check_dangling(self, caller);
        start->caller = *caller;
        start->is_swapped = is_exec && swaps_record(self, caller, false);
        describe_environment(&access, given);
        access_open(&access, caller, RING_KEPT);
        access_close(&access);
        start->seq = access.seq;
        self->starts_child = pid == runtime.pid;
        self->starts_shell =
            start->flags & ACCESS_PID_UNKNOWN && runtime.description.libc == LIBC_APPLE;
        if (pid != runtime.pid && access.seq)
            record_outcome(self, access.seq, pid);
    }
    thread_leave(self);
}

void children_started(const struct child_start *start, uint32_t pid)
{
    struct thread *self = thread_enter();
    if (self)
        self->starts_child = false;
    if (self && start->flags & ACCESS_PID_UNKNOWN)
        self->starts_shell = false;
    else if (self && start->seq)
        record_outcome(self, start->seq, pid);
    if (self && start->is_swapped)
        swaps_record(self, &start->caller, true);
    if (self && start->is_directed)
        scheduler_access(self, OP_SPAWN, EFFECT_NONE, "", 0);
    thread_leave(self);
}

bool children_forking(void)
{
    struct thread *self = runtime.directed ? thread_enter() : NULL;
    if (self)
        scheduler_before_fork(self);
    thread_leave(self);
    return self != NULL;
}

void children_forked(void)
{
    struct thread *self = thread_enter();
    if (self)
        scheduler_access(self, OP_FORK, EFFECT_NONE, "", 0);
    thread_leave(self);
}

/* The thread stays busy across the fork, so that other fork handlers touch no latch. */
void children_before_fork(void)
{
    struct caller caller = CALLER;
    struct thread *self = thread_enter();
    if (!self)
        return;
    test_span_catch_up(self);
    struct access access = {.self = self, .op = OP_FORK, .name = ""};
    access_open(&access, &caller, RING_KEPT);
    access_close(&access);
    repeats_before_fork();
    self->fork_seq = access.seq;
    self->is_forking = true;
}

void children_wait_for_std(const struct caller *caller, bool to_write)
{
    static uint32_t noted_image;
    struct thread *self =
        PEEK(runtime.threaded) || noted_image == runtime.image ? NULL : thread_enter();
    if (!self)
        return;
    noted_image = runtime.image;
    struct access access = {.self = self,
                            .op = to_write ? OP_SETENV : OP_GETENV,
                            .flags = ACCESS_AT_STD_LOCK,
                            .name = "environ",
                            .name_length = strlen("environ"),
                            .value = VALUE_PENDING};
    access_open(&access, caller, RING_KEPT); /* for good */
    thread_leave(self);
}

void children_after_fork_in_parent(void)
{
    struct thread *self = platform_self();
    if (self && self->is_forking) {
        self->is_forking = false;
        thread_leave(self);
    }
}

void children_after_fork_in_child(void)
{
    struct thread *self = platform_self();
    if (!self || !self->is_forking) {
        /* From a signal handler that interrupted the runtime, whose state is now half-changed. */
        POKE(runtime.phase, PHASE_OFF);
        thread_after_fork(NULL);
        return;
    }
    bool in_write = access_is_being_written();
    remember_inherited_environ();
    access_after_fork();
    files_after_fork();
    modules_after_fork();
    clocks_after_fork();
    lock_words_after_fork();
    thread_after_fork(self);
    image_after_fork(self->fork_seq, in_write);
    scheduler_after_fork(self);
    self->is_forking = false;
    thread_leave(self);
}
