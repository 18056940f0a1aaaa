#include "runtime/start.h"

#include <pthread.h>
#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/protection.h"
#include "runtime/core/secrets.h"
#include "runtime/core/text.h"
#include "runtime/core/tool_link.h"
#include "runtime/core/trace_file.h"
#include "runtime/core/watch.h"
#include "runtime/events/access.h"
#include "runtime/events/audit.h"
#include "runtime/events/children.h"
#include "runtime/events/endings.h"
#include "runtime/events/threads.h"
#include "runtime/record/fingerprint.h"
#include "runtime/record/image.h"
#include "runtime/scheduler/entrance.h"
#include "runtime/scheduler/scheduler.h"
#include "trace/plan.h"

enum {
    CAUSE_BYTES = 1024,
    LARGEST_TRACE_MIB = 1 << 20
};

static const char build_tools[] =
    "cargo cargo-* rustc rustup rustdoc clippy-driver sccache ccache build-script-* build_script_* "
    "cc c++ gcc g++ cc1 cc1plus collect2 lto1 lto-wrapper clang clang++ clang-1* clang-2* as ar ld "
    "ld.* lld rust-lld mold make gmake ninja cmake go x86_64-linux-gnu-* aarch64-linux-gnu-*";
static const char own_tools[] = "envrace envrace-report cargo-envrace";

/* Too large for a small stack, and untouched beyond what is written. */
static char executable[2 * RECORD_MAX_PATH];
static WRITTEN_AT_START char
    *trace_path; /* follows the executable's, so that the two share a page */
static char scratch[RECORD_MAX_PATH + CAUSE_BYTES];

static void warn(const char *subject, const char *cause)
{
    struct text line = text_over(scratch, sizeof scratch);
    text_add(&line, "envrace: not recording: ");
    text_add(&line, subject);
    text_add(&line, ": ");
    text_add(&line, cause);
    text_add(&line, "\n");
    platform_warn(scratch);
}

static void find_trace_path(void)
{
    const char *given = environment_get("ENVRACE_TRACE");
    const char *name = given && *given ? given : "trace.bin";
    trace_path = executable + strlen(executable) + 1;
    struct text path = text_over(trace_path, RECORD_MAX_PATH);
    if (name[0] != '/' && platform_folder(scratch, RECORD_MAX_PATH)) {
        text_add(&path, scratch);
        text_add(&path, scratch[1] ? "/" : "");
    }
    text_add(&path, name);
    if (!given || given[0] != '/')
        environment_set_own("ENVRACE_TRACE", trace_path);
}

static void pass_on_run(uint32_t run)
{
    char digits[24];
    struct text ticket = text_over(digits, sizeof digits);
    text_add_number(&ticket, run_ticket(trace_path, run));
    environment_set_own("ENVRACE_RUN", digits);
}

static void *map_trace(void)
{
    const char *size = environment_get("ENVRACE_SIZE"), *cause = "";
    uint64_t mebibytes = 0;
    if (size && *size && (!text_to_number(size, &mebibytes) || mebibytes > LARGEST_TRACE_MIB)) {
        warn("ENVRACE_SIZE", "not a number of MiB, such as 256");
        return NULL;
    }
    void *memory = trace_file_map(trace_path, (size_t)mebibytes << 20, &cause);
    if (!memory)
        warn(trace_path, cause);
    return memory;
}

static bool join_or_start_run(void)
{
    uint64_t ticket;
    find_trace_path();
    bool invited = text_to_number(environment_get("ENVRACE_RUN"), &ticket) &&
                   ticket == run_ticket(trace_path, (uint32_t)ticket);
    if (invited && (uint32_t)ticket == 0)
        return false; /* an ancestor has given the one warning */
    void *memory;
    bool started;
    do {
        memory = map_trace();
        if (memory && invited && ring_join_run(&runtime.ring, memory, (uint32_t)ticket))
            return true;
        started =
            memory && ring_start_run(&runtime.ring, memory, runtime.pid, platform_process_exists);
    } while (started && trace_file_unmap_if_replaced(&runtime.ring));
    if (memory && !started)
        warn(trace_path, "too many runs are recording to it");
    pass_on_run(started ? runtime.ring.run_number : 0);
    return started;
}

/* With the preload left exported, working on a trace must not add to it. The doctor's trials are
 * there to be recorded. */
static bool is_own_tool(const char *program)
{
    char **arguments = text_is_one_of(program, own_tools) ? platform_arguments() : NULL;
    return arguments &&
           !(arguments[0] && arguments[1] && arguments[2] && strcmp(arguments[2], "--trial") == 0);
}

/* Cargo puts nothing that it builds for a project into such a folder. */
static bool is_installed(const char *program)
{
    static const char folder[] = "/bin/";
    size_t length = sizeof folder - 1;
    return (size_t)(program - executable) >= length &&
           memcmp(program - length, folder, length) == 0;
}

/* A test binary may have any name. Of the tools, only rustdoc has libtest in it. */
static bool is_build_tool(const char *program)
{
    return text_is_one_of(program, build_tools) && !text_is_one_of(program, own_tools) &&
           (is_installed(program) || strcmp(program, "rustdoc") == 0 ||
            !(platform_host_flags() & HOST_LIBTEST));
}

static bool attach(void)
{
    platform_describe(&runtime.description);
    runtime.pid = platform_pid();
    runtime.foreign_getenv = platform_foreign_getenv();
    runtime.executable = executable;
    if (!platform_executable(executable, RECORD_MAX_PATH))
        executable[0] = '\0';
    const char *program = text_base_name(executable);
    /* An entrance is recorded, or its test process would seem to have run untraced. */
    bool is_entrance = entrance_is_this_process();
    if (platform_is_privileged() || (!is_entrance && is_own_tool(program)))
        return false;
    if (is_entrance || is_build_tool(program))
        runtime.image_flags |= IMAGE_BUILD_TOOL;

    environment_anchor_preload();
    protection_start();
    if (!join_or_start_run()) {
        /* libc's own getenv may read a slot twice, and find it emptied. */
        if (protection_is_on())
            platform_hook_libc_getenv(access_libc_getenv);
        return false;
    }
    bool may_be_directed = entrance_pass();
    runtime.image = ring_next_image(&runtime.ring);
    tool_link_start();
    if (may_be_directed)
        scheduler_load();

    const char *values = environment_get("ENVRACE_VALUES");
    if (values && strcmp(values, "1") == 0)
        runtime.image_flags |= IMAGE_VALUES;
    audit_start();
    /* No row of an audit lies in the compiler or in cargo, whose calls would double its cost. */
    runtime.only_children =
        runtime.is_audit && runtime.image_flags & IMAGE_BUILD_TOOL && is_installed(program);
    if ((!runtime.only_children || protection_is_on()) &&
        !platform_hook_libc_getenv(access_libc_getenv))
        runtime.image_flags |= IMAGE_LIBC_UNHOOKED;
    secrets_start();
    fingerprint_start();
    image_begin();
    thread_start_main();
    return true;
}

static bool may_start = PLATFORM_STARTS_EARLY;

void runtime_attach_once(void)
{
    int expected = PHASE_NEW;
    if (!may_start || !*platform_environ() ||
        !atomic_compare_exchange_strong(&runtime.phase, &expected, PHASE_STARTING))
        return;
    /* Pairs with the acquire in runtime_is_recording(). */
    atomic_store_explicit(&runtime.phase, attach() ? PHASE_RECORDING : PHASE_OFF,
                          memory_order_release);
}

__attribute__((constructor)) static void construct(void)
{
    watch_start(); /* before the host can change its environment */
    may_start = true;
    runtime_start();
    if (protection_is_on())
        pthread_atfork(NULL, NULL, protection_after_fork);
    if (!runtime_is_recording())
        return;
    /* These may allocate, which a hook called from the allocator's own set-up must not. */
    pthread_atfork(children_before_fork, children_after_fork_in_parent,
                   children_after_fork_in_child);
    endings_start();
    struct thread *self = thread_enter();
    const char *unwinder = environment_get("ENVRACE_UNWINDER");
    if (!unwind_select(unwinder && *unwinder ? unwinder : NULL) && runtime.image == 1)
        platform_warn("envrace: ENVRACE_UNWINDER must be libgcc, or libunwind where that is "
                      "installed; using the default\n");
    thread_leave(self);
}

__attribute__((destructor)) static void destruct(void)
{
    endings_unload();
}
