/* What a hook on a lock or a signal does before and after it forwards. */
#ifndef ENVRACE_RUNTIME_HOOKS_SYNC_H
#define ENVRACE_RUNTIME_HOOKS_SYNC_H

#include <errno.h>

#include "runtime/core/tool_link.h"
#include "runtime/events/threads.h"
#include "runtime/events/wrapper.h"
#include "runtime/hosts/parking_lot.h"
#include "runtime/hosts/rust_mutexes.h"
#include "runtime/record/lockset.h"
#include "runtime/scheduler/scheduler.h"

/* Evaluate CALL, which may block on OBJECT, so that a directed schedule knows of the wait. */
#define WAITING(object, kind, limit, call)                                                         \
    WAITING_AFTER(scheduler_wait_begins((uintptr_t)(object), kind, limit), call)
#define WAITING_ON_CONDITION(condition, mutex, limit, call)                                        \
    WAITING_AFTER(sync_condition_wait_begins(condition, mutex, limit), call)
#define WAITING_AFTER(begin, call)                                                                 \
    (__extension__({                                                                               \
        bool waiting_is_directed = UNLIKELY(runtime.directed);                                     \
        if (waiting_is_directed)                                                                   \
            (begin);                                                                               \
        __typeof__(call) waiting_result = (call);                                                  \
        if (waiting_is_directed)                                                                   \
            scheduler_wait_ends();                                                                 \
        waiting_result;                                                                            \
    }))

/* Evaluate CALL, which may wake those who wait on OBJECT. WAKING is for a hook's own body. */
#define WAKING(object, kind, call) WAKING_FOR(&CALLER, object, kind, call)
#define WAKING_FOR(caller, object, kind, call)                                                     \
    (__extension__({                                                                               \
        bool waking_is_directed = UNLIKELY(runtime.directed);                                      \
        if (waking_is_directed)                                                                    \
            scheduler_wake_begins(caller, (uintptr_t)(object), kind);                              \
        __typeof__(call) waking_result = (call);                                                   \
        if (waking_is_directed)                                                                    \
            scheduler_wake_ends();                                                                 \
        waking_result;                                                                             \
    }))

/* A hook on a function that makes or destroys the lock at its parameter `lock`. */
#define INTERPOSE_LIFETIME(name, arguments, ...)                                                   \
    INTERPOSE(int, name, __VA_ARGS__)                                                              \
    {                                                                                              \
        lockset_end_lifetime((uintptr_t)lock);                                                     \
        return NEXT(name) arguments;                                                               \
    }

/* Note LOCK as held if RESULT, a pthread error number, says so. Returns RESULT. */
__attribute__((always_inline)) static inline int
sync_locked(const volatile void *lock, enum lock_kind kind, bool shared, int result)
{
    struct thread *self = UNLIKELY(result != 0) && result != EOWNERDEAD ? NULL : thread_idle();
    if (LIKELY(self))
        lockset_acquired(self, (uintptr_t)lock, kind, shared);
    else if (result == 0)
        wrapper_locked((uintptr_t)lock, shared);
    return result;
}

static inline void sync_unlocking(const volatile void *lock)
{
    struct thread *self = thread_idle();
    if (LIKELY(self))
        lockset_releasing(self, (uintptr_t)lock);
    else
        wrapper_unlocking((uintptr_t)lock);
}

/* The signal may have had nothing to do with the environment, or another thread's might have done
 * as well. Only a rerun can tell. */
static inline void sync_woken(const void *object, bool is_semaphore)
{
    bool has_reruns =
        runtime.host_flags & HOST_GTEST ? tool_link_has_reruns() : PEEK(runtime.tries_orders);
    if (has_reruns && !(runtime.host_flags & (HOST_PYTHON | HOST_GO)))
        clocks_acquire((uintptr_t)object, ORDER_WEAK);
    else
        clocks_woken((uintptr_t)object, is_semaphore);
}

/* After a wait on CONDITION, which has taken MUTEX back whether or not it was signalled. */
static inline void sync_condition_returned(const void *condition, const void *mutex, bool signalled)
{
    sync_locked(mutex, LOCK_MUTEX, false, 0);
    /* Rust's crates wait so for any contended lock, which orders nothing for another run. */
    if (signalled && !rust_mutexes_are_hooked())
        sync_woken(condition, false);
}

static inline void sync_condition_waiting(const struct caller *caller, const void *mutex)
{
    sync_unlocking(mutex);
    if (UNLIKELY(runtime.directed))
        scheduler_wake_begins(caller, (uintptr_t)mutex, WAIT_MUTEX);
}

static inline void sync_condition_wait_begins(const void *condition, const void *mutex,
                                              const struct timespec *limit)
{
    uintptr_t lock = rust_mutexes_are_hooked()
                         ? parking_lot_lock_of_condition((uintptr_t)condition, (uintptr_t)mutex)
                         : 0;
    if (lock)
        scheduler_park_begins((uintptr_t)condition, lock, limit);
    else
        scheduler_wait_begins((uintptr_t)condition, WAIT_CONDITION, limit);
}

/* After a wait on a semaphore that returned RESULT. Returns RESULT. */
static inline int sync_semaphore_returned(const void *semaphore, int result)
{
    if (result == 0)
        sync_woken(semaphore, true);
    return result;
}

struct once_call {
    const struct caller *caller;
    void *control;
    void (*routine)(void);
};

/* Make CALL through NEXT, which is pthread_once or the like. */
int sync_once(const struct once_call *call, int (*next)(void *control, void (*routine)(void)));

#endif
