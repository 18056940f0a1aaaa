// A thread sets and reads APP_MODE with no lock; the other holds a mutex, and both pass through an
// unrelated one.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t env_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

static void log_line(void)
{
    pthread_mutex_lock(&log_lock);
    pthread_mutex_unlock(&log_lock);
}

static void *careful(void *arg)
{
    pthread_mutex_lock(&env_lock);
    setenv("APP_MODE", "careful", 1);
    if (strcmp(getenv("APP_MODE"), "careful") != 0)
        exit(1);
    pthread_mutex_unlock(&env_lock);
    log_line();
    return arg;
}

static void *careless(void *arg)
{
    log_line();
    setenv("APP_MODE", "careless", 1);
    if (strcmp(getenv("APP_MODE"), "careless") != 0)
        exit(1);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    setenv("APP_MODE", "initial", 1);
    pthread_create(&a, NULL, careful, NULL);
    pthread_create(&b, NULL, careless, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
