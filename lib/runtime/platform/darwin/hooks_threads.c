/* Thread names, and the waits that Rust makes on macOS beside those of pthreads. */
#include <dispatch/dispatch.h>
#include <pthread.h>
#include <sys/event.h>

#include "runtime/hooks/sync.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/platform/darwin/queue_lock.h"

enum {
    MOST_STD_WAITERS = 256,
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
    int result = WAITING(condition, WAIT_CONDITION, true,
                         NEXT(pthread_cond_timedwait_relative_np)(condition, mutex, limit));
    sync_condition_returned(condition, mutex, result == 0);
    return result;
}

/* ---- Dispatch semaphores ---- */

/* The semaphores of threads that are parked for std's environment lock. To a directed schedule
 * their waits look as they do on Linux: a futex wait at that lock's address. */
static _Atomic uintptr_t std_waiters[MOST_STD_WAITERS];

static bool replace_std_waiter(uintptr_t old, uintptr_t replacement)
{
    for (size_t i = 0; i < MOST_STD_WAITERS; i++) {
        uintptr_t expected = old;
        if (PEEK(std_waiters[i]) == old &&
            atomic_compare_exchange_strong(&std_waiters[i], &expected, replacement))
            return true;
    }
    return false;
}

static bool parks_for_std_lock(void)
{
    struct stack_bounds live = {(uintptr_t)__builtin_frame_address(0),
                                (uintptr_t)pthread_get_stackaddr_np(pthread_self())};

    return runtime.directed && queue_lock_has_waiter(lock_words_std_lock(), live);
}

/* Rust parks on a semaphore for any contended lock, which orders nothing for another run. */
static bool semaphores_give_order(void)
{
    return !(runtime.host_flags & HOST_RUST);
}

INTERPOSE(intptr_t, dispatch_semaphore_wait, dispatch_semaphore_t semaphore, dispatch_time_t until)
{
    uintptr_t object = (uintptr_t)semaphore;
    bool for_std = parks_for_std_lock() && replace_std_waiter(0, object);
    intptr_t result =
        WAITING(for_std ? lock_words_std_lock() : object, for_std ? WAIT_FUTEX : WAIT_SEMAPHORE,
                until != DISPATCH_TIME_FOREVER, NEXT(dispatch_semaphore_wait)(semaphore, until));

    if (for_std)
        replace_std_waiter(object, 0);
    if (result == 0 && semaphores_give_order())
        clocks_acquire(object, ORDER_STRONG);
    return result;
}

INTERPOSE(intptr_t, dispatch_semaphore_signal, dispatch_semaphore_t semaphore)
{
    uintptr_t object = (uintptr_t)semaphore;
    bool for_std = runtime.directed && replace_std_waiter(object, 0);

    if (semaphores_give_order())
        clocks_release(object, ORDER_STRONG);
    return WAKING(for_std ? lock_words_std_lock() : object, for_std ? WAIT_FUTEX : WAIT_SEMAPHORE,
                  NEXT(dispatch_semaphore_signal)(semaphore));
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
        return WAITING(ALL_POLLERS, WAIT_POLL, true,
                       NEXT(kevent)(queue, changes, change_count, events, event_count, limit));
    if (runtime.directed && triggers_user_event(changes, change_count))
        return WAKING(ALL_POLLERS, WAIT_POLL,
                      NEXT(kevent)(queue, changes, change_count, events, event_count, limit));
    return NEXT(kevent)(queue, changes, change_count, events, event_count, limit);
}
