/* timed_lock timed [correct]: a lock that gives up after a time lets its caller in, or if correct
 * is tried again. The first run takes turns, and leaves a file by which later runs know not to. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_correct;
static atomic_bool may_read;

static bool take(void)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += 50000000;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    return pthread_mutex_timedlock(&lock, &until) == 0;
}

static void *run(void *writes)
{
    while (!writes && !atomic_load_explicit(&may_read, memory_order_relaxed))
        sched_yield();
    bool holds = take();
    while (!holds && is_correct)
        holds = take();
    if (writes) {
        setenv("APP_MODE", "fast", 1);
        setenv("APP_MODE", "safe", 1);
    } else if (strcmp(getenv("APP_MODE"), "safe") != 0) {
        exit(1);
    }
    if (holds)
        pthread_mutex_unlock(&lock);
    may_read = true;
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t writer, reader;
    is_correct = count > 2;
    may_read = open("has_run", O_CREAT | O_EXCL | O_WRONLY, 0600) < 0;
    setenv("APP_MODE", "safe", 1);
    pthread_create(&writer, NULL, run, arguments);
    pthread_create(&reader, NULL, run, NULL);
    pthread_join(writer, NULL);
    pthread_join(reader, NULL);
    return 0;
}
