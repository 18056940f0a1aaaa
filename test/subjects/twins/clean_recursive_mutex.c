// A recursive mutex, locked twice and unlocked once, is still held.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t env_lock;

static void *change_mode(void *arg)
{
    pthread_mutex_lock(&env_lock);
    pthread_mutex_lock(&env_lock);
    pthread_mutex_unlock(&env_lock);
    setenv("APP_MODE", "odd", 1);
    setenv("APP_MODE", "usual", 1);
    pthread_mutex_unlock(&env_lock);
    return arg;
}

static void *read_mode(void *arg)
{
    pthread_mutex_lock(&env_lock);
    if (strcmp(getenv("APP_MODE"), "usual") != 0)
        exit(1);
    pthread_mutex_unlock(&env_lock);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    setenv("APP_MODE", "usual", 1);
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&env_lock, &recursive);
    pthread_create(&a, NULL, read_mode, NULL);
    pthread_create(&b, NULL, change_mode, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
