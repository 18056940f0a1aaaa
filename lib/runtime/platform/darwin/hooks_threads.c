/* Thread names, and the waits that Rust makes on macOS beside those of pthreads. */
#include <dispatch/dispatch.h>
#include <pthread.h>
#include <sys/event.h>

#include "runtime/hooks/sync.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/platform/darwin/queue_lock.h"

enum {
    MOST_LOCK_WAITERS = 1024,
    ALL_POLLERS = 1
};

INTERPOSE(int, pthread_setname_np, const char *name)
{
    int result = NEXT(pthread_setname_np)(name);
    if (result == 0)
        thread_named(name);
    return result;
}

INTERPOSE(int, pthread_cond_timedwait_relative_np, pthread_cond_t *condition,
          pthread_mutex_t *mutex, const struct timespec *limit)
{
    sync_condition_waiting(&CALLER, mutex);
    int result = WAITING(condition, WAIT_CONDITION, limit,
                         NEXT(pthread_cond_timedwait_relative_np)(condition, mutex, limit));
    sync_condition_returned(condition, mutex, result == 0);
    return result;
}

/* ---- Dispatch semaphores ---- */

/* The threads that are parked for an RwLock. To the scheduler their waits look as they do on Linux:
 * a futex wait at that lock's address. */
static struct lock_waiter {
    _Atomic uintptr_t semaphore;
    _Atomic uintptr_t lock;
} lock_waiters[MOST_LOCK_WAITERS];

/* Replace the entry of OLD, where 0 is a free one. Returns it, or NULL. */
static struct lock_waiter *replace_waiter(uintptr_t old, uintptr_t replacement)
{
    for (struct lock_waiter *each = lock_waiters; each < lock_waiters + MOST_LOCK_WAITERS; each++) {
        uintptr_t expected = old;
        if (PEEK(each->semaphore) == old &&
            atomic_compare_exchange_strong(&each->semaphore, &expected, replacement))
            return each;
    }
    return NULL;
}

static uintptr_t lock_of_waiter(uintptr_t semaphore)
{
    for (size_t i = 0; i < MOST_LOCK_WAITERS; i++) {
        if (atomic_load(&lock_waiters[i].semaphore) == semaphore)
            return atomic_load(&lock_waiters[i].lock);
    }
    return 0;
}

/* A thread that has emptied a lock's queue wakes its waiters one by one. */
static bool has_more_to_wake(uintptr_t lock)
{
    for (size_t i = 0; i < MOST_LOCK_WAITERS; i++) {
        if (PEEK(lock_waiters[i].semaphore) && PEEK(lock_waiters[i].lock) == lock)
            return !queue_lock_has_queue(lock);
    }
    return false;
}

/* The RwLock for which the calling thread is about to park, or 0. */
__attribute__((noinline)) static uintptr_t awaited_lock(void)
{
    uintptr_t innermost = 0;
    struct stack_bounds live = {(uintptr_t)&innermost,
                                (uintptr_t)pthread_get_stackaddr_np(pthread_self())};

    __builtin_unwind_init(); /* the lock's address may be in a register */
    return queue_lock_has_waiter(lock_words_std_lock(), live) ? lock_words_std_lock()
                                                              : queue_lock_find_awaited(live);
}

/* Rust parks on a semaphore for anything, which orders nothing for another run. */
static bool semaphores_are_parkers(void)
{
    return runtime.host_flags & HOST_RUST;
}

static enum wait_kind kind_of_wait(void)
{
    return semaphores_are_parkers() ? WAIT_FUTEX : WAIT_SEMAPHORE;
}

INTERPOSE(intptr_t, dispatch_semaphore_wait, dispatch_semaphore_t semaphore, dispatch_time_t until)
{
    uintptr_t object = (uintptr_t)semaphore;
    bool is_timed = until != DISPATCH_TIME_FOREVER;
    uintptr_t lock = runtime.directed && semaphores_are_parkers() && !is_timed ? awaited_lock() : 0;
    struct lock_waiter *waiter = lock ? replace_waiter(0, object) : NULL;

    if (waiter)
        atomic_store(&waiter->lock, lock);
    intptr_t result = WAITING(waiter ? lock : object, kind_of_wait(), is_timed ? SOME_LIMIT : NULL,
                              NEXT(dispatch_semaphore_wait)(semaphore, until));
    if (waiter)
        replace_waiter(object, 0);
    if (result == 0 && !semaphores_are_parkers())
        sync_woken(semaphore, true);
    return result;
}

INTERPOSE(intptr_t, dispatch_semaphore_signal, dispatch_semaphore_t semaphore)
{
    uintptr_t object = (uintptr_t)semaphore;
    uintptr_t lock = runtime.directed ? lock_of_waiter(object) : 0;

    if (!semaphores_are_parkers())
        clocks_release(object, ORDER_STRONG);
    if (lock && replace_waiter(object, 0) && has_more_to_wake(lock)) {
        scheduler_wake_begins(&CALLER, lock, WAIT_FUTEX); /* the pause comes after the last */
        return NEXT(dispatch_semaphore_signal)(semaphore);
    }
    return WAKING(lock ? lock : object, kind_of_wait(), NEXT(dispatch_semaphore_signal)(semaphore));
}

/* A new one may lie where an old one did. */
INTERPOSE(dispatch_semaphore_t, dispatch_semaphore_create, intptr_t value)
{
    dispatch_semaphore_t semaphore = NEXT(dispatch_semaphore_create)(value);

    clocks_forget((uintptr_t)semaphore);
    return semaphore;
}

/* ---- An async runtime's polling, and the user event that wakes it ---- */

static bool triggers_user_event(const struct kevent *changes, int count)
{
    struct kevent change;

    return count == 1 && platform_peek(&change, (uintptr_t)changes, sizeof change) &&
           change.filter == EVFILT_USER && (change.fflags & NOTE_TRIGGER);
}

INTERPOSE(int, kevent, int queue, const struct kevent *changes, int change_count,
          struct kevent *events, int event_count, const struct timespec *limit)
{
    if (runtime.directed && change_count == 0)
        return WAITING(ALL_POLLERS, WAIT_POLL, SOME_LIMIT,
                       NEXT(kevent)(queue, changes, change_count, events, event_count, limit));
    if (runtime.directed && triggers_user_event(changes, change_count))
        return WAKING(ALL_POLLERS, WAIT_POLL,
                      NEXT(kevent)(queue, changes, change_count, events, event_count, limit));
    return NEXT(kevent)(queue, changes, change_count, events, event_count, limit);
}
