/*
 * Two threads pass through a gate, the writer first, and use a variable outside it. The gate is a
 * semaphore that starts closed, or a condition. With "once" it is only a signal, which is order.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool uses_semaphore, is_gate, is_taken = true;
static atomic_bool is_waiting, has_left;
static sem_t semaphore;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t is_free = PTHREAD_COND_INITIALIZER;

static void enter(void)
{
    if (uses_semaphore) {
        sem_wait(&semaphore);
        return;
    }
    pthread_mutex_lock(&mutex);
    for (is_waiting = true; is_taken;)
        pthread_cond_wait(&is_free, &mutex);
    is_taken = true;
    pthread_mutex_unlock(&mutex);
}

static void leave(void)
{
    if (uses_semaphore) {
        sem_post(&semaphore);
        return;
    }
    pthread_mutex_lock(&mutex);
    is_taken = false;
    pthread_cond_signal(&is_free);
    pthread_mutex_unlock(&mutex);
}

static void *write_first(void *unused)
{
    setenv("APP_MODE", "odd", 1);
    if (uses_semaphore && is_gate)
        enter();
    while (!uses_semaphore && !is_waiting) {
    }
    leave();
    has_left = true;
    return unused;
}

static void *read_later(void *unused)
{
    while (uses_semaphore && !has_left) {
    }
    enter();
    if (is_gate)
        leave();
    return getenv("APP_MODE") ? unused : NULL;
}

int main(int count, char **arguments)
{
    pthread_t writer, reader;
    if (count != 3)
        return 2;
    uses_semaphore = strcmp(arguments[1], "semaphore") == 0;
    is_gate = strcmp(arguments[2], "once") != 0;
    setenv("APP_MODE", "usual", 1);
    sem_init(&semaphore, 0, 0);
    if (is_gate)
        sem_post(&semaphore);
    pthread_create(&writer, NULL, write_first, NULL);
    pthread_create(&reader, NULL, read_later, NULL);
    pthread_join(writer, NULL);
    pthread_join(reader, NULL);
    return 0;
}
