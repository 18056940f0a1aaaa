// The reader takes the mutex with a loop of trylock.
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t env_lock = PTHREAD_MUTEX_INITIALIZER;

static void *change_mode(void *arg)
{
    pthread_mutex_lock(&env_lock);
    setenv("APP_MODE", "odd", 1);
    setenv("APP_MODE", "usual", 1);
    pthread_mutex_unlock(&env_lock);
    return arg;
}

static void *read_mode(void *arg)
{
    while (pthread_mutex_trylock(&env_lock) != 0)
        sched_yield();
    if (strcmp(getenv("APP_MODE"), "usual") != 0)
        exit(1);
    pthread_mutex_unlock(&env_lock);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    setenv("APP_MODE", "usual", 1);
    pthread_create(&a, NULL, read_mode, NULL);
    pthread_create(&b, NULL, change_mode, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
