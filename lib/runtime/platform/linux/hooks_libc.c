/* Hooks on functions that macOS lacks or spells differently. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/core/protection.h"
#include "runtime/events/access.h"
#include "runtime/events/endings.h"
#include "runtime/hooks/children.h"
#include "runtime/hooks/sync.h"
#include "runtime/start.h"

INTERPOSE(char *, secure_getenv, const char *name)
{
    runtime_start();
    return platform_is_privileged() ? NULL : access_read(&CALLER, OP_SECURE_GETENV, name, 0);
}

INTERPOSE(int, clearenv, void)
{
    struct access access;
    runtime_start();
    access_begin_write(&access, &CALLER, OP_CLEARENV, "", 0, NULL, true);
    int result = protection_is_on() ? protection_clearenv() : NEXT(clearenv)();
    access_end_write(&access, result == 0);
    return result;
}

INTERPOSE(void, quick_exit, int status)
{
    endings_exit(status);
    NEXT(quick_exit)(status);
}

INTERPOSE(int, execvpe, const char *file, char *const arguments[], char *const environment[])
{
    return hooks_execute(&CALLER, NEXT(execvpe), file, arguments, environment,
                         ACCESS_SEARCHES_PATH);
}

INTERPOSE(int, pthread_setname_np, pthread_t handle, const char *name)
{
    int result = NEXT(pthread_setname_np)(handle, name);
    if (result == 0 && (uintptr_t)handle == platform_thread_handle())
        thread_named(name);
    return result;
}

static int joined(pthread_t handle, uint32_t newest, int result)
{
    if (result == 0)
        thread_joined((uintptr_t)handle, newest);
    return result;
}

INTERPOSE(int, pthread_tryjoin_np, pthread_t handle, void **value)
{
    uint32_t newest = PEEK(runtime.threads);
    return joined(handle, newest, NEXT(pthread_tryjoin_np)(handle, value));
}

INTERPOSE(int, pthread_timedjoin_np, pthread_t handle, void **value, const struct timespec *until)
{
    uint32_t newest = PEEK(runtime.threads);
    return joined(
        handle, newest,
        WAITING(handle, WAIT_JOIN, until, NEXT(pthread_timedjoin_np)(handle, value, until)));
}

#define INTERPOSE_TIMED_LOCK(name, type, wait_kind, lock_kind, shared)                             \
    INTERPOSE(int, name, __typeof__(type) *lock, const struct timespec *until)                     \
    {                                                                                              \
        return sync_locked(lock, lock_kind, shared,                                                \
                           WAITING(lock, wait_kind, until, NEXT(name)(lock, until)));              \
    }

INTERPOSE_TIMED_LOCK(pthread_mutex_timedlock, pthread_mutex_t, WAIT_MUTEX, LOCK_MUTEX, false)
INTERPOSE_TIMED_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_t, WAIT_RWLOCK, LOCK_RWLOCK, true)
INTERPOSE_TIMED_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_t, WAIT_RWLOCK, LOCK_RWLOCK, false)

INTERPOSE_LIFETIME(pthread_spin_init, (lock, shared), pthread_spinlock_t *lock, int shared)
INTERPOSE_LIFETIME(pthread_spin_destroy, (lock), pthread_spinlock_t *lock)

INTERPOSE(int, pthread_spin_lock, pthread_spinlock_t *lock)
{
    return sync_locked(lock, LOCK_MUTEX, false, NEXT(pthread_spin_lock)(lock));
}

INTERPOSE(int, pthread_spin_trylock, pthread_spinlock_t *lock)
{
    return sync_locked(lock, LOCK_MUTEX, false, NEXT(pthread_spin_trylock)(lock));
}

INTERPOSE(int, pthread_spin_unlock, pthread_spinlock_t *lock)
{
    sync_unlocking(lock);
    return NEXT(pthread_spin_unlock)(lock);
}

INTERPOSE(int, pthread_barrier_init, pthread_barrier_t *barrier,
          const pthread_barrierattr_t *attributes, unsigned count)
{
    runtime_start();
    clocks_barrier_init((uintptr_t)barrier, count);
    return NEXT(pthread_barrier_init)(barrier, attributes, count);
}

INTERPOSE(int, pthread_barrier_wait, pthread_barrier_t *barrier)
{
    uintptr_t round = clocks_barrier_arrive((uintptr_t)barrier);
    if (runtime.directed)
        scheduler_wake_begins(&CALLER, (uintptr_t)barrier, WAIT_BARRIER);
    int result = WAITING(barrier, WAIT_BARRIER, NULL, NEXT(pthread_barrier_wait)(barrier));
    clocks_acquire(round, ORDER_STRONG);
    return result;
}

INTERPOSE(int, sem_init, sem_t *semaphore, int shared, unsigned value)
{
    clocks_semaphore_init((uintptr_t)semaphore, value);
    return NEXT(sem_init)(semaphore, shared, value);
}

INTERPOSE(int, sem_destroy, sem_t *semaphore)
{
    clocks_forget((uintptr_t)semaphore);
    return NEXT(sem_destroy)(semaphore);
}

INTERPOSE(int, sem_timedwait, sem_t *semaphore, const struct timespec *until)
{
    return sync_semaphore_returned(semaphore, WAITING(semaphore, WAIT_SEMAPHORE, until,
                                                      NEXT(sem_timedwait)(semaphore, until)));
}

/* C++'s timed waits use these. */
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 230
INTERPOSE(int, sem_clockwait, sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
    return sync_semaphore_returned(
        semaphore,
        WAITING(semaphore, WAIT_SEMAPHORE, until, NEXT(sem_clockwait)(semaphore, clock, until)));
}

INTERPOSE(int, pthread_cond_clockwait, pthread_cond_t *condition, pthread_mutex_t *mutex,
          clockid_t clock, const struct timespec *until)
{
    sync_condition_waiting(&CALLER, mutex);
    int result = WAITING(condition, WAIT_CONDITION, until,
                         NEXT(pthread_cond_clockwait)(condition, mutex, clock, until));
    sync_condition_returned(condition, mutex, result == 0);
    return result;
}

#define INTERPOSE_CLOCK_LOCK(name, type, wait_kind, lock_kind, shared)                             \
    INTERPOSE(int, name, __typeof__(type) *lock, clockid_t clock, const struct timespec *until)    \
    {                                                                                              \
        return sync_locked(lock, lock_kind, shared,                                                \
                           WAITING(lock, wait_kind, until, NEXT(name)(lock, clock, until)));       \
    }

INTERPOSE_CLOCK_LOCK(pthread_mutex_clocklock, pthread_mutex_t, WAIT_MUTEX, LOCK_MUTEX, false)
INTERPOSE_CLOCK_LOCK(pthread_rwlock_clockrdlock, pthread_rwlock_t, WAIT_RWLOCK, LOCK_RWLOCK, true)
INTERPOSE_CLOCK_LOCK(pthread_rwlock_clockwrlock, pthread_rwlock_t, WAIT_RWLOCK, LOCK_RWLOCK, false)
#endif
