/* C11's threads, which libc builds on pthreads without passing through the hooks on those. */
#if __has_include(<threads.h>)
#include <threads.h>

#include "runtime/hooks/sync.h"
#include "runtime/start.h"

static int run_thread(void *value)
{
    struct thread *self = value;
    thread_begin(self, (uintptr_t)__builtin_frame_address(0));
    int result = ((thrd_start_t)(platform_function)self->routine)(self->argument);
    /* No tail call: the routine's frame must lie below the top that was just noted. */
    __asm__ volatile("" ::: "memory");
    return result;
}

INTERPOSE(int, thrd_create, thrd_t *handle, thrd_start_t routine, void *argument)
{
    runtime_start();
    struct thread *child =
        thread_prepare(&CALLER, NULL, (void *(*)(void *))(platform_function)routine, argument);
    if (!child)
        return NEXT(thrd_create)(handle, routine, argument);
    int result = NEXT(thrd_create)(handle, run_thread, child);
    thread_created(&CALLER, child, result == thrd_success);
    return result;
}

INTERPOSE(int, thrd_join, thrd_t handle, int *value)
{
    uint32_t newest = PEEK(runtime.threads);
    int result = WAITING(handle, WAIT_JOIN, NULL, NEXT(thrd_join)(handle, value));
    if (result == thrd_success)
        thread_joined((uintptr_t)handle, newest);
    return result;
}

INTERPOSE_LIFETIME(mtx_init, (lock, type), mtx_t *lock, int type)

INTERPOSE(void, mtx_destroy, mtx_t *mutex)
{
    lockset_end_lifetime((uintptr_t)mutex);
    NEXT(mtx_destroy)(mutex);
}

static int locked(mtx_t *mutex, int result)
{
    if (result == thrd_success)
        sync_locked(mutex, LOCK_MUTEX, false, 0);
    return result;
}

INTERPOSE(int, mtx_lock, mtx_t *mutex)
{
    return locked(mutex, WAITING(mutex, WAIT_MUTEX, NULL, NEXT(mtx_lock)(mutex)));
}

INTERPOSE(int, mtx_timedlock, mtx_t *mutex, const struct timespec *until)
{
    return locked(mutex, WAITING(mutex, WAIT_MUTEX, until, NEXT(mtx_timedlock)(mutex, until)));
}

INTERPOSE(int, mtx_trylock, mtx_t *mutex)
{
    return locked(mutex, NEXT(mtx_trylock)(mutex));
}

INTERPOSE(int, mtx_unlock, mtx_t *mutex)
{
    sync_unlocking(mutex);
    return WAKING(mutex, WAIT_MUTEX, NEXT(mtx_unlock)(mutex));
}

INTERPOSE(int, cnd_wait, cnd_t *condition, mtx_t *mutex)
{
    sync_condition_waiting(&CALLER, mutex);
    int result = WAITING(condition, WAIT_CONDITION, NULL, NEXT(cnd_wait)(condition, mutex));
    sync_condition_returned(condition, mutex, result == thrd_success);
    return result;
}

INTERPOSE(int, cnd_timedwait, cnd_t *condition, mtx_t *mutex, const struct timespec *until)
{
    sync_condition_waiting(&CALLER, mutex);
    int result =
        WAITING(condition, WAIT_CONDITION, until, NEXT(cnd_timedwait)(condition, mutex, until));
    sync_condition_returned(condition, mutex, result == thrd_success);
    return result;
}

INTERPOSE(int, cnd_signal, cnd_t *condition)
{
    clocks_release((uintptr_t)condition, ORDER_STRONG);
    return WAKING(condition, WAIT_CONDITION, NEXT(cnd_signal)(condition));
}

INTERPOSE(int, cnd_broadcast, cnd_t *condition)
{
    clocks_release((uintptr_t)condition, ORDER_STRONG);
    return WAKING(condition, WAIT_CONDITION, NEXT(cnd_broadcast)(condition));
}

static int next_call_once(void *control, void (*routine)(void))
{
    NEXT(call_once)(control, routine);
    return 0;
}

INTERPOSE(void, call_once, once_flag *control, void (*routine)(void))
{
    sync_once(&(struct once_call){&CALLER, control, routine}, next_call_once);
}
#endif
