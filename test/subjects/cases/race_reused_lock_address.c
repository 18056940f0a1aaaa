// Each thread takes a mutex of its own. The two lie at one address, at different times.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t slots[2];
static _Atomic int slots_in_use;

static pthread_mutex_t *open_private_lock(void)
{
    pthread_mutex_t *lock = &slots[slots_in_use++];
    pthread_mutex_init(lock, NULL);
    pthread_mutex_lock(lock);
    return lock;
}

static void close_private_lock(pthread_mutex_t *lock)
{
    pthread_mutex_unlock(lock);
    pthread_mutex_destroy(lock);
    slots_in_use--;
}

static void *writer(void *arg)
{
    usleep(30000);
    pthread_mutex_t *lock = open_private_lock();
    setenv("APP_MODE", "fast", 1);
    close_private_lock(lock);
    return arg;
}

static void *reader(void *arg)
{
    pthread_mutex_t *lock = open_private_lock();
    const char *mode = getenv("APP_MODE");
    close_private_lock(lock);
    return mode && *mode == 's' ? NULL : arg;
}

int main(void)
{
    pthread_t one, other;
    void *wrong;
    setenv("APP_MODE", "slow", 1);
    pthread_create(&one, NULL, writer, NULL);
    pthread_create(&other, NULL, reader, &one);
    pthread_join(one, NULL);
    pthread_join(other, &wrong);
    return wrong != NULL;
}
