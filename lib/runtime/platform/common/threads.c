/* What plain pthreads can answer on every OS. */
#include <errno.h>
#include <pthread.h>

#include "runtime/platform/platform.h"

/* Destructors run in up to four rounds. The value's low bits count those that have passed. */
enum {
    LAST_ROUND = 3
};

static WRITTEN_AT_START _Atomic uintptr_t end_key_plus_one;
static void (*_Atomic end_function)(void *);

static pthread_key_t end_key(void)
{
    return (pthread_key_t)(atomic_load(&end_key_plus_one) - 1);
}

static void pass_round(void *counted_value)
{
    uintptr_t round = (uintptr_t)counted_value & LAST_ROUND;

    if (round < LAST_ROUND)
        pthread_setspecific(end_key(), (char *)counted_value + 1);
    else
        end_function((char *)counted_value - round);
}

static bool create_end_key(void)
{
    pthread_key_t key;
    uintptr_t none = 0;

    if (pthread_key_create(&key, pass_round) != 0)
        return false;
    if (!atomic_compare_exchange_strong(&end_key_plus_one, &none, (uintptr_t)key + 1))
        pthread_key_delete(key);
    return true;
}

/* glibc allocates for keys beyond its first 32, so take one before the host does. */
__attribute__((constructor)) static void reserve_end_key(void)
{
    if (!atomic_load(&end_key_plus_one))
        create_end_key();
}

void platform_at_thread_end(void (*ended)(void *), void *value)
{
    int saved_errno = errno;

    atomic_store_explicit(&end_function, ended, memory_order_relaxed);
    if (atomic_load(&end_key_plus_one) || create_end_key())
        pthread_setspecific(end_key(), value);
    errno = saved_errno;
}

uint64_t platform_thread_handle(void)
{
    return (uintptr_t)pthread_self();
}

size_t platform_stack_size(const void *attributes)
{
    pthread_attr_t defaults;
    size_t size = 0;

    if (attributes) {
        pthread_attr_getstacksize(attributes, &size);
    } else if (pthread_attr_init(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &size);
        pthread_attr_destroy(&defaults);
    }
    return size;
}
