// One thread sets APP_MODE before a barrier and another reads it after the barrier.
#include <pthread.h>
#include <stdlib.h>

static pthread_barrier_t gate;

static void *writer(void *arg)
{
    setenv("APP_MODE", "fast", 1);
    pthread_barrier_wait(&gate);
    return arg;
}

static void *reader(void *arg)
{
    pthread_barrier_wait(&gate);
    if (!getenv("APP_MODE"))
        exit(1);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    pthread_barrier_init(&gate, NULL, 2);
    pthread_create(&a, NULL, reader, NULL);
    pthread_create(&b, NULL, writer, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
