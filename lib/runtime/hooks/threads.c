#include <pthread.h>

#include "runtime/events/python_environ.h"
#include "runtime/hooks/sync.h"
#include "runtime/start.h"

static void *run_thread(void *value)
{
    struct thread *self = value;
    thread_begin(self, (uintptr_t)__builtin_frame_address(0));
    void *result = self->routine(self->argument);
    /* No tail call: the routine's frame must lie below the top that was just noted. */
    __asm__ volatile("" ::: "memory");
    return result;
}

INTERPOSE(int, pthread_create, pthread_t *handle, const pthread_attr_t *attributes,
          void *(*routine)(void *), void *argument)
{
    runtime_start();
    struct thread *child = thread_prepare(&CALLER, attributes, routine, argument);
    if (!child)
        return NEXT(pthread_create)(handle, attributes, routine, argument);
    if (child->is_named)
        python_environ_follow(); /* the name shows that Thread.start() made this call */
    int result = NEXT(pthread_create)(handle, attributes, run_thread, child);
    thread_created(&CALLER, child, result == 0);
    return result;
}

INTERPOSE(int, pthread_join, pthread_t handle, void **value)
{
    uint32_t newest = PEEK(runtime.threads);
    int result = WAITING(handle, WAIT_JOIN, NULL, NEXT(pthread_join)(handle, value));
    if (result == 0)
        thread_joined((uintptr_t)handle, newest);
    return result;
}
