// The writer takes only the read side of a pthread lock.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_rwlock_t env_lock = PTHREAD_RWLOCK_INITIALIZER;

static void *change_mode(void *arg)
{
    pthread_rwlock_rdlock(&env_lock);
    setenv("APP_MODE", "odd", 1);
    setenv("APP_MODE", "usual", 1);
    pthread_rwlock_unlock(&env_lock);
    return arg;
}

static void *read_mode(void *arg)
{
    pthread_rwlock_rdlock(&env_lock);
    if (strcmp(getenv("APP_MODE"), "usual") != 0)
        exit(1);
    pthread_rwlock_unlock(&env_lock);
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
