// Two threads hold neighbouring mutexes on the heap.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t *locks;

static void *change_mode(void *arg)
{
    pthread_mutex_lock(&locks[0]);
    setenv("APP_MODE", "odd", 1);
    setenv("APP_MODE", "usual", 1);
    pthread_mutex_unlock(&locks[0]);
    return arg;
}

static void *read_mode(void *arg)
{
    pthread_mutex_lock(&locks[1]);
    if (strcmp(getenv("APP_MODE"), "usual") != 0)
        exit(1);
    pthread_mutex_unlock(&locks[1]);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    setenv("APP_MODE", "usual", 1);
    locks = calloc(2, sizeof(pthread_mutex_t));
    pthread_mutex_init(&locks[0], NULL);
    pthread_mutex_init(&locks[1], NULL);
    pthread_create(&a, NULL, read_mode, NULL);
    pthread_create(&b, NULL, change_mode, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
