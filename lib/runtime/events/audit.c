#include "runtime/events/audit.h"

#include "runtime/core/environment.h"
#include "runtime/core/text.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/platform/other_threads.h"
#include "runtime/platform/trace_io.h"
#include "runtime/record/direct_edits.h"
#include "trace/cargo_names.h"
#include "trace/hash.h"

/* Patience is counted in the others' time on a CPU, since a busy machine may keep them waiting. */
enum {
    POLL_NS = 200000,
    WORK_PER_WAIT_NS = 5000000,
    WORK_PER_PROCESS_NS = 40000000, /* it may have a thread that never rests */
    WAITS_PER_PROCESS_NS = 1000000000,
    LEAST_COST_NS = 100000 /* of looking, so that a loop of accesses uses the patience up */
};

static bool is_audit;

void audit_start(void)
{
    is_audit = !runtime.directed && environment_get(AUDIT_VARIABLE);
}

/* rustdoc deletes the binary as soon as it has run, and with it the way to the write's line. */
static void keep_doctest_binary(void)
{
    static char link[RECORD_MAX_PATH];
    const char *folder =
        is_doctest_binary(runtime.executable) ? environment_get(AUDIT_VARIABLE) : NULL;
    if (!folder)
        return;
    struct text path = text_over(link, sizeof link);
    text_add(&path, folder);
    text_add(&path, "/");
    text_add_number(&path, hash_text(runtime.executable));
    if (!path.cut)
        io_link(runtime.executable, link);
}

/*
 * A Rust lock or channel calls nothing unless a thread has to wait. So the others are let run until
 * they rest: one that this thread holds back is then asleep, and its wake-up records the order.
 */
static void let_others_rest(const struct thread *self)
{
    static _Atomic uint64_t worked, waited;
    bool is_lone_test = self->is_test && !self->children;
    if (!is_audit || !(runtime.host_flags & HOST_RUST) || runtime.image_flags & IMAGE_BUILD_TOOL ||
        is_lone_test || (runtime.host_flags & HOST_LIBTEST && self->id == 1) ||
        direct_edits_all_joined() || PEEK(worked) > WORK_PER_PROCESS_NS)
        return;
    _Atomic uint32_t never = 0;
    uint64_t start = platform_now(), before = platform_others_cpu_time(), work = 0;
    while (work < WORK_PER_WAIT_NS &&
           PEEK(waited) + platform_now() - start < WAITS_PER_PROCESS_NS &&
           platform_others_are_running()) {
        platform_wait(&never, 0, POLL_NS);
        uint64_t now = platform_others_cpu_time();
        work = now > before ? now - before : 0;
    }
    atomic_fetch_add(&worked, work + LEAST_COST_NS);
    atomic_fetch_add(&waited, platform_now() - start);
}

void audit_read(const struct thread *self, unsigned flags)
{
    const _Atomic uint32_t *std_lock = (const void *)lock_words_std_lock();
    /* A read under std's lock is no danger. */
    if (flags & ACCESS_IN_LIBC || (std_lock && !PEEK(*std_lock)))
        let_others_rest(self);
}

unsigned audit_write(const struct thread *self)
{
    static bool has_written;
    if (runtime.directed)
        return 0;
    if (!has_written)
        keep_doctest_binary();
    has_written = true;
    let_others_rest(self);
    /* A thread that has ended without a join may still be there in another run. */
    if (!direct_edits_all_joined())
        return ACCESS_AMONG_THREADS;
    unsigned threads = platform_count_threads();
    /* A child of vfork has one thread, but its parent's memory. */
    if (threads == 1)
        return platform_pid() == runtime.pid ? ACCESS_ALONE : 0;
    return threads ? ACCESS_AMONG_THREADS : 0;
}
