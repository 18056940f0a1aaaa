#include "runtime/events/meetings.h"

#include <netdb.h>
#include <time.h>

#include "runtime/core/table.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/platform/other_threads.h"
#include "runtime/record/direct_edits.h"
#include "trace/lock_words.h"

/* Patience is counted in the others' time on a CPU, since a busy machine may keep them waiting. */
enum {
    POLL_NS = 200000,
    WORK_PER_WAIT_NS = 5000000,
    WORK_PER_PROCESS_NS = 40000000, /* it may have a thread that never rests */
    NAP_PER_WAIT_NS = 20000000,     /* for a reader that sleeps between its calls */
    NAPS_PER_PROCESS_NS = 60000000,
    WAITS_PER_PROCESS_NS = 1000000000,
    WAITS_PER_SITE = 4 /* so that a loop leaves some patience for the calls after it */
};

/* Twice the latest write's seq, plus one while it is under way. */
static _Atomic uint64_t write_state;
static _Atomic uint32_t latest_met_write;
static _Atomic uint32_t live_readers; /* threads that have read outside std's lock */

static bool may_wait(const struct thread *self)
{
    /* A race between two tests is known without making them meet. Python's own lock would keep the
     * awaited thread from running. */
    bool is_lone_test = self->is_test && !self->children;
    return !is_lone_test && !(runtime.host_flags & HOST_LIBTEST && self->id == 1) &&
           !(runtime.host_flags & HOST_PYTHON) && !(runtime.image_flags & IMAGE_BUILD_TOOL) &&
           !direct_edits_all_joined();
}

static bool is_fresh_site(const struct cached_stack *stack)
{
    static struct table waits;
    _Atomic uint32_t *count = table_add(&waits, stack->hash | 1);
    return count && PEEK(*count) < WAITS_PER_SITE && atomic_fetch_add(count, 1) < WAITS_PER_SITE;
}

static bool misses_a_reader(const struct thread *self, uint32_t write)
{
    return write && PEEK(latest_met_write) != write && PEEK(live_readers) > self->is_reader;
}

/*
 * Until the others rest. WRITE, if not 0, also waits for a sleeping reader's next call. A read
 * waits for no sleeper, since that one often sleeps just to let the read be done.
 */
static void wait_for_others(const struct thread *self, uint32_t write)
{
    static _Atomic uint64_t worked, napped, waited;
    _Atomic uint32_t never = 0;
    uint64_t start = platform_now(), before = platform_others_cpu_time();
    uint64_t work = 0, nap = 0, now = start;
    while (work < WORK_PER_WAIT_NS && PEEK(worked) < WORK_PER_PROCESS_NS &&
           PEEK(waited) + now - start < WAITS_PER_PROCESS_NS) {
        bool is_quiet = !platform_others_are_running();
        if (is_quiet && (!misses_a_reader(self, write) || nap >= NAP_PER_WAIT_NS ||
                         PEEK(napped) + nap >= NAPS_PER_PROCESS_NS))
            break;
        platform_wait(&never, 0, POLL_NS);
        uint64_t polled = now, spent = platform_others_cpu_time();
        now = platform_now();
        nap += is_quiet ? now - polled : 0;
        work = spent > before ? spent - before : 0;
    }
    atomic_fetch_add(&worked, work);
    atomic_fetch_add(&napped, nap);
    atomic_fetch_add(&waited, now - start);
}

/* The write that is under way, or else the least seq that the next can have. */
static uint32_t first_open_write(void)
{
    uint64_t state = atomic_load(&write_state);
    return (uint32_t)(state / 2 + !(state & 1));
}

static void record_meeting(struct thread *self, uint32_t read, uint32_t first_write)
{
    uint32_t last_write = (uint32_t)(atomic_load(&write_state) / 2);
    struct draft draft;
    struct record_meeting *meeting = read && last_write >= first_write
                                         ? draft_begin(&draft, RECORD_MEETING, self->id,
                                                       runtime_class(RING_KEPT), sizeof *meeting, 0)
                                         : NULL;
    if (!meeting)
        return;
    meeting->read_seq = read;
    meeting->first_write = first_write;
    meeting->last_write = last_write;
    draft_commit(&draft);
    self->met_write = last_write;
    POKE(latest_met_write, last_write);
}

uint32_t meetings_begin_read(struct thread *self, const struct cached_stack *stack, unsigned flags)
{
    const _Atomic uint32_t *std_lock = (const void *)lock_words_std_lock();
    uint32_t first_write = first_open_write();
    /* While std's lock is held for a write, no read can be under it. */
    uint32_t holders = std_lock ? PEEK(*std_lock) & LOCK_WORD_COUNT_MASK : 0;
    bool may_be_under_std =
        !(flags & ACCESS_IN_LIBC) && holders && holders != LOCK_WORD_WRITE_LOCKED;
    if (may_be_under_std || !may_wait(self))
        return first_write;
    if (!self->is_reader)
        atomic_fetch_add(&live_readers, 1);
    self->is_reader = true;
    /* Before the scan, so that no write frees what it has found. */
    if (is_fresh_site(stack))
        wait_for_others(self, 0);
    return first_write;
}

void meetings_end_read(struct thread *self, uint32_t seq, uint32_t first_write)
{
    self->latest_read = seq;
    record_meeting(self, seq, first_write);
}

void meetings_begin_write(const struct thread *self, const struct cached_stack *stack, uint32_t seq)
{
    if (!seq)
        return;
    atomic_store(&write_state, (uint64_t)seq * 2 + 1);
    if (!may_wait(self) || !is_fresh_site(stack))
        return;
    runtime_renew_reads();
    wait_for_others(self, seq);
}

void meetings_end_write(void)
{
    atomic_store(&write_state, PEEK(write_state) & ~(uint64_t)1);
}

/*
 * glibc reads the environment for some functions only on their first call, which may be long over.
 * A later call stands for that read, as other libcs and other moments would make it again.
 */
static uint32_t enter_libc(enum once_reader function)
{
    struct thread *self = thread_enter();
    if (!self)
        return 0;
    uint32_t first_write = first_open_write(), latest_read = self->latest_read;
    if (self->met_write != first_write)
        record_meeting(self, self->once_reads[function], first_write);
    thread_leave(self);
    return latest_read;
}

static void leave_libc(enum once_reader function, uint32_t earlier_read)
{
    struct thread *self = thread_idle();
    if (self && self->latest_read != earlier_read)
        self->once_reads[function] = self->latest_read;
}

static int look_up_address(const char *host, const char *service, const struct addrinfo *hints,
                           struct addrinfo **found)
{
    uint32_t earlier_read = enter_libc(ONCE_GETADDRINFO);
    int result = NEXT(getaddrinfo)(host, service, hints, found);
    leave_libc(ONCE_GETADDRINFO, earlier_read);
    return result;
}

static struct tm *make_local_time(const time_t *time, struct tm *parts)
{
    uint32_t earlier_read = enter_libc(ONCE_LOCALTIME);
    struct tm *result = NEXT(localtime_r)(time, parts);
    leave_libc(ONCE_LOCALTIME, earlier_read);
    return result;
}

void meetings_start(void)
{
    if (runtime.description.libc != LIBC_GLIBC || runtime.image_flags & IMAGE_BUILD_TOOL)
        return;
    platform_redirect_all_imports("getaddrinfo", (platform_function)look_up_address);
    platform_redirect_all_imports("localtime_r", (platform_function)make_local_time);
}

void meetings_thread_ends(const struct thread *self)
{
    if (self->is_reader)
        atomic_fetch_sub(&live_readers, 1);
}

void meetings_after_fork(struct thread *self)
{
    POKE(write_state, 0);
    POKE(latest_met_write, 0);
    POKE(live_readers, 0);
    self->is_reader = false;
    self->latest_read = self->met_write = 0;
    for (int function = 0; function < ONCE_READERS; function++)
        self->once_reads[function] = 0;
}
