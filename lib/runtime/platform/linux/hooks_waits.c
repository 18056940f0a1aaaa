/* The waits that Rust makes on Linux: futexes through syscall(), and an async runtime's polling. */
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/events/children.h"
#include "runtime/events/failed_tests.h"
#include "runtime/hooks/mimic.h"
#include "runtime/hooks/sync.h"
#include "runtime/hosts/parking_lot.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/platform/linux/hooks_clone.h"
#include "runtime/platform/linux/hooks_syscalls.h"
#include "runtime/platform/linux/peek.h"
#include "runtime/record/clocks.h"

/* From linux/futex.h, which musl's compiler does not come with. */
enum {
    OP_WAIT = 0,
    OP_WAKE = 1,
    OP_WAIT_BITSET = 9,
    OP_WAKE_BITSET = 10,
    OP_MASK = 0x7f
};

enum {
    SYSCALL_CLONE3 = 435, /* on every CPU; older headers lack it */
    SYSCALL_ARGUMENTS = 6,
    MOST_DESCRIPTORS = 4096,
    MUTEX_CONTENDED = 2
};

/* By descriptor: the epoll descriptor that it was added to, plus one. */
static _Atomic uint16_t pollers[MOST_DESCRIPTORS];

static long forward(long number, const long a[SYSCALL_ARGUMENTS])
{
    return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static bool is_wait(long operation)
{
    return (operation & OP_MASK) == OP_WAIT || (operation & OP_MASK) == OP_WAIT_BITSET;
}

static void begin_wait(uintptr_t word, uint32_t expected, const struct timespec *limit)
{
    uintptr_t lock = parking_lot_lock_of(word, expected);
    if (lock)
        scheduler_park_begins(word, lock, limit);
    else
        scheduler_wait_begins(
            word, expected == MUTEX_CONTENDED && !limit ? WAIT_RUST_MUTEX : WAIT_FUTEX, limit);
}

INTERPOSE(long, syscall, long number, long a0, long a1, long a2, long a3, long a4, long a5)
{
    if (number == SYS_seccomp || number == SYS_prctl)
        peek_expect_filter();
    if (number == SYS_clone || number == SYSCALL_CLONE3)
        clone_expect();
    if (UNLIKELY(syscalls_is_followed(number)))
        return syscalls_follow(&CALLER, NEXT(syscall), number,
                               (const long[]){a0, a1, a2, a3, a4, a5});
    if (UNLIKELY(runtime.is_forked) && number == SYS_futex && is_wait(a1) &&
        lock_words_is_std_lock((uintptr_t)a0))
        children_wait_for_std(&CALLER, (uintptr_t)a0 != lock_words_std_lock());
    /* A tail call, since the caller may be about to clone or to switch stacks. */
    if (number != SYS_futex || !(runtime.directed || PEEK(sampled_count)))
        return NEXT(syscall)(number, a0, a1, a2, a3, a4, a5);

    const long arguments[SYSCALL_ARGUMENTS] = {a0, a1, a2, a3, a4, a5};
    uintptr_t word = (uintptr_t)a0;
    long operation = a1 & OP_MASK;
    /* The one sign that a channel or a scope leaves, and only if someone had to wait. */
    bool shows_order = !runtime.directed && !lock_words_is_std_lock(word);
    if (operation == OP_WAKE || operation == OP_WAKE_BITSET) {
        lock_words_record_futex(word, FUTEX_STEP_WAKE);
        if (shows_order)
            clocks_release(word, ORDER_WEAK);
        uint32_t state = 1;
        bool frees_mutex =
            runtime.directed && (int)a2 == 1 && platform_peek(&state, word, sizeof state) && !state;
        return WAKING(word, frees_mutex ? WAIT_RUST_MUTEX : WAIT_FUTEX, forward(number, arguments));
    }
    if (!is_wait(operation))
        return forward(number, arguments);
    lock_words_record_futex(word, FUTEX_STEP_SLEEP);
    if (UNLIKELY(runtime.directed))
        begin_wait(word, (uint32_t)a2, (const struct timespec *)a3);
    long result = forward(number, arguments);
    if (UNLIKELY(runtime.directed))
        scheduler_wait_ends();
    if (shows_order)
        clocks_acquire(word, ORDER_WEAK);
    lock_words_record_futex(word, FUTEX_STEP_RESUME);
    return result;
}

/* A poll may be waiting for the outside world, so it always counts as having a time limit. */
INTERPOSE(int, epoll_wait, int fd, struct epoll_event *events, int count, int timeout)
{
    return WAITING(fd + 1, WAIT_POLL, SOME_LIMIT, NEXT(epoll_wait)(fd, events, count, timeout));
}

INTERPOSE(int, epoll_ctl, int poller, int operation, int fd, struct epoll_event *event)
{
    if (UNLIKELY(runtime.directed) && operation == EPOLL_CTL_ADD && fd >= 0 &&
        fd < MOST_DESCRIPTORS)
        POKE(pollers[fd], (uint16_t)(poller + 1));
    return NEXT(epoll_ctl)(poller, operation, fd, event);
}

/* An async runtime wakes its poller by adding one to an eventfd. */
INTERPOSE(ssize_t, write, int fd, const void *bytes, size_t size)
{
    uint64_t increment;
    if (fd == STDOUT_FILENO) {
        ssize_t written = NEXT(write)(fd, bytes, size);
        if (written > 0) {
            mimic_after_output(bytes, (size_t)written);
            failed_tests_after_output(bytes, (size_t)written);
        }
        return written;
    }
    if (LIKELY(!runtime.directed) || size != sizeof increment || fd < 0 || fd >= MOST_DESCRIPTORS ||
        !platform_peek(&increment, (uintptr_t)bytes, size) || increment != 1)
        return NEXT(write)(fd, bytes, size);
    return WAKING(PEEK(pollers[fd]), WAIT_POLL, NEXT(write)(fd, bytes, size));
}
