#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/file.h>

#include "runtime/hooks/sync.h"

/* Kept apart so that the common path sets up nothing for a directed run. */
__attribute__((noinline, cold)) static int lock_directed(pthread_mutex_t *mutex)
{
    if (rust_mutexes_are_hooked() && NEXT(pthread_mutex_trylock)(mutex) == 0)
        return 0; /* as on Linux, where only a contended Mutex calls anything */
    return WAITING(mutex, WAIT_MUTEX, NULL, NEXT(pthread_mutex_lock)(mutex));
}

INTERPOSE(int, pthread_mutex_lock, pthread_mutex_t *mutex)
{
    int result =
        UNLIKELY(runtime.directed) ? lock_directed(mutex) : NEXT(pthread_mutex_lock)(mutex);
    return sync_locked(mutex, LOCK_MUTEX, false, result);
}

INTERPOSE(int, pthread_mutex_trylock, pthread_mutex_t *mutex)
{
    return sync_locked(mutex, LOCK_MUTEX, false, NEXT(pthread_mutex_trylock)(mutex));
}

__attribute__((noinline)) static int unlock_with_care(const struct caller *caller,
                                                      pthread_mutex_t *mutex)
{
    sync_unlocking(mutex);
    return WAKING_FOR(caller, mutex, WAIT_MUTEX, NEXT(pthread_mutex_unlock)(mutex));
}

INTERPOSE(int, pthread_mutex_unlock, pthread_mutex_t *mutex)
{
    struct thread *self = platform_self();
    if (LIKELY(self && !self->busy && !runtime.directed &&
               lockset_release_quietly(self, (uintptr_t)mutex)))
        return NEXT(pthread_mutex_unlock)(mutex);
    return unlock_with_care(&CALLER, mutex);
}

INTERPOSE_LIFETIME(pthread_mutex_init, (lock, attributes), pthread_mutex_t *lock,
                   const pthread_mutexattr_t *attributes)
INTERPOSE_LIFETIME(pthread_mutex_destroy, (lock), pthread_mutex_t *lock)
INTERPOSE_LIFETIME(pthread_rwlock_init, (lock, attributes), pthread_rwlock_t *lock,
                   const pthread_rwlockattr_t *attributes)
INTERPOSE_LIFETIME(pthread_rwlock_destroy, (lock), pthread_rwlock_t *lock)

/* These and pthread_once are called thousands of times as cargo sets up OpenSSL. */
INTERPOSE(int, pthread_rwlock_rdlock, pthread_rwlock_t *lock)
{
    if (UNLIKELY(runtime.only_children))
        return NEXT(pthread_rwlock_rdlock)(lock);
    return sync_locked(lock, LOCK_RWLOCK, true,
                       WAITING(lock, WAIT_RWLOCK, NULL, NEXT(pthread_rwlock_rdlock)(lock)));
}

INTERPOSE(int, pthread_rwlock_wrlock, pthread_rwlock_t *lock)
{
    if (UNLIKELY(runtime.only_children))
        return NEXT(pthread_rwlock_wrlock)(lock);
    return sync_locked(lock, LOCK_RWLOCK, false,
                       WAITING(lock, WAIT_RWLOCK, NULL, NEXT(pthread_rwlock_wrlock)(lock)));
}

INTERPOSE(int, pthread_rwlock_tryrdlock, pthread_rwlock_t *lock)
{
    return sync_locked(lock, LOCK_RWLOCK, true, NEXT(pthread_rwlock_tryrdlock)(lock));
}

INTERPOSE(int, pthread_rwlock_trywrlock, pthread_rwlock_t *lock)
{
    return sync_locked(lock, LOCK_RWLOCK, false, NEXT(pthread_rwlock_trywrlock)(lock));
}

INTERPOSE(int, pthread_rwlock_unlock, pthread_rwlock_t *lock)
{
    if (UNLIKELY(runtime.only_children))
        return NEXT(pthread_rwlock_unlock)(lock);
    sync_unlocking(lock);
    return WAKING(lock, WAIT_RWLOCK, NEXT(pthread_rwlock_unlock)(lock));
}

INTERPOSE(int, pthread_cond_wait, pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    sync_condition_waiting(&CALLER, mutex);
    int result =
        WAITING_ON_CONDITION(condition, mutex, NULL, NEXT(pthread_cond_wait)(condition, mutex));
    sync_condition_returned(condition, mutex, result == 0);
    return result;
}

INTERPOSE(int, pthread_cond_timedwait, pthread_cond_t *condition, pthread_mutex_t *mutex,
          const struct timespec *until)
{
    sync_condition_waiting(&CALLER, mutex);
    int result = WAITING_ON_CONDITION(condition, mutex, until,
                                      NEXT(pthread_cond_timedwait)(condition, mutex, until));
    sync_condition_returned(condition, mutex, result == 0);
    return result;
}

INTERPOSE(int, pthread_cond_signal, pthread_cond_t *condition)
{
    clocks_release((uintptr_t)condition, ORDER_STRONG);
    return WAKING(condition, WAIT_CONDITION, NEXT(pthread_cond_signal)(condition));
}

INTERPOSE(int, pthread_cond_broadcast, pthread_cond_t *condition)
{
    clocks_release((uintptr_t)condition, ORDER_STRONG);
    return WAKING(condition, WAIT_CONDITION, NEXT(pthread_cond_broadcast)(condition));
}

/* The clock is forgotten here, and not when the condition is destroyed: a woken waiter may then
 * still have to read it. */
INTERPOSE(int, pthread_cond_init, pthread_cond_t *condition, const pthread_condattr_t *attributes)
{
    clocks_forget((uintptr_t)condition);
    return NEXT(pthread_cond_init)(condition, attributes);
}

INTERPOSE(int, sem_post, sem_t *semaphore)
{
    clocks_release((uintptr_t)semaphore, ORDER_STRONG);
    return WAKING(semaphore, WAIT_SEMAPHORE, NEXT(sem_post)(semaphore));
}

INTERPOSE(int, sem_wait, sem_t *semaphore)
{
    return sync_semaphore_returned(
        semaphore, WAITING(semaphore, WAIT_SEMAPHORE, NULL, NEXT(sem_wait)(semaphore)));
}

INTERPOSE(int, sem_trywait, sem_t *semaphore)
{
    return sync_semaphore_returned(semaphore, NEXT(sem_trywait)(semaphore));
}

INTERPOSE(int, flock, int fd, int operation)
{
    uintptr_t file =
        !runtime.only_children && thread_idle() ? (uintptr_t)platform_file_identity(fd) : 0;
    if (!file)
        return NEXT(flock)(fd, operation);
    if (operation & LOCK_UN) {
        sync_unlocking((void *)file);
        return WAKING(file, WAIT_FILE_LOCK, NEXT(flock)(fd, operation));
    }
    int result = WAITING(file, WAIT_FILE_LOCK, NULL, NEXT(flock)(fd, operation));
    if (result == 0)
        lockset_file_acquired(thread_idle(), fd, file, !(operation & LOCK_EX));
    return result;
}

static void run_once_routine(void)
{
    struct thread *self = platform_self();
    struct once_call call = *self->once_call;
    bool was_in_once = self->in_once;
    if (runtime.directed)
        scheduler_wait_ends();
    self->in_once = true;
    call.routine();
    self->in_once = was_in_once;
    clocks_release((uintptr_t)call.control, ORDER_STRONG);
    if (runtime.directed)
        scheduler_wake_begins(call.caller, (uintptr_t)call.control, WAIT_ONCE);
}

int sync_once(const struct once_call *call, int (*next)(void *control, void (*routine)(void)))
{
    struct thread *self = PEEK(runtime.threaded) ? thread_idle() : NULL;
    if (!self)
        return next(call->control, call->routine);
    /* An exception may leave through here, so what is restored must not matter if it is not. */
    const struct once_call *outer = self->once_call;
    self->once_call = call;
    int result = WAITING(call->control, WAIT_ONCE, NULL, next(call->control, run_once_routine));
    self->once_call = outer;
    clocks_acquire((uintptr_t)call->control, ORDER_STRONG);
    return result;
}

static int next_pthread_once(void *control, void (*routine)(void))
{
    return NEXT(pthread_once)(control, routine);
}

INTERPOSE(int, pthread_once, pthread_once_t *control, void (*routine)(void))
{
    if (UNLIKELY(runtime.only_children))
        return NEXT(pthread_once)(control, routine);
    return sync_once(&(struct once_call){&CALLER, control, routine}, next_pthread_once);
}
