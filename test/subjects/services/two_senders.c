/*
 * two_senders WAY [correct]: the reader waits for one of two signals, or if correct for both. Only
 * the first follows the write that it needs. WAY is semaphore or condition.
 *
 * The second sender is slow, so that a rerun must wait for it. In the first run it also takes its
 * turn, and leaves a file by which later runs know not to. With -DIN_GTEST, all this is one test.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool uses_semaphore, has_read, takes_turns;
static sem_t semaphore;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static int signals;

static void send(void)
{
    if (uses_semaphore) {
        sem_post(&semaphore);
        return;
    }
    pthread_mutex_lock(&lock);
    signals++;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&lock);
}

static void *configure(void *unused)
{
    setenv("APP_MODE", "fast", 1);
    send();
    return unused;
}

static void *warm_up(void *unused)
{
    usleep(40000);
    while (takes_turns && !__atomic_load_n(&has_read, __ATOMIC_RELAXED))
        sched_yield();
    send();
    return unused;
}

static bool finds_its_value(const char *way, bool is_correct)
{
    pthread_t senders[2];
    int wanted = is_correct ? 2 : 1;
    uses_semaphore = strcmp(way, "semaphore") == 0;
    takes_turns = !is_correct && open("has_run", O_CREAT | O_EXCL | O_WRONLY, 0600) >= 0;
    setenv("APP_MODE", "safe", 1);
    sem_init(&semaphore, 0, 0);
    pthread_mutex_lock(&lock);
    pthread_create(&senders[0], NULL, configure, NULL);
    pthread_create(&senders[1], NULL, warm_up, NULL);
    while (!uses_semaphore && signals < wanted)
        pthread_cond_wait(&condition, &lock);
    pthread_mutex_unlock(&lock);
    for (int i = 0; uses_semaphore && i < wanted; i++)
        sem_wait(&semaphore);
    bool is_fast = strcmp(getenv("APP_MODE"), "fast") == 0;
    __atomic_store_n(&has_read, true, __ATOMIC_RELAXED);
    pthread_join(senders[0], NULL);
    pthread_join(senders[1], NULL);
    return is_fast;
}

#ifndef IN_GTEST
int main(int count, char **arguments)
{
    return !finds_its_value(arguments[1], count > 2);
}
#endif
