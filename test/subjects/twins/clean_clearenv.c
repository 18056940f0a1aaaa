// clearenv and the lookup share a mutex.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t env_lock = PTHREAD_MUTEX_INITIALIZER;

static void *clear_all(void *arg)
{
    pthread_mutex_lock(&env_lock);
    clearenv();
    pthread_mutex_unlock(&env_lock);
    return arg;
}

static void *look_up(void *arg)
{
    pthread_mutex_lock(&env_lock);
    if (getenv("APP_ABSENT"))
        exit(1);
    pthread_mutex_unlock(&env_lock);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    setenv("APP_MODE", "usual", 1);
    pthread_create(&a, NULL, look_up, NULL);
    pthread_create(&b, NULL, clear_all, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
