/*
 * Like a garbage collector, the main thread suspends another at arbitrary instructions and goes on
 * making calls that cannot block.
 */
#include "host.h"

#include <semaphore.h>
#include <stdatomic.h>

enum {
    STOPS = 150
};

static sem_t work_queue;
static atomic_bool suspended, finished;
static atomic_uint turns;

static void suspend(int number)
{
    (void)number;
    suspended = true;
    while (suspended)
        sched_yield(); /* NOLINT(bugprone-signal-handler,cert-sig30-c): a plain system call */
}

static void *work(void *unused)
{
    MUST(reads_right());
    for (; !finished; turns++) {
        sem_post(&work_queue);
        sem_trywait(&work_queue);
    }
    return unused;
}

int main(void)
{
    sem_init(&work_queue, 0, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = suspend}, NULL);
    pthread_t worker = start(work, NULL);
    MUST(reads_right());
    for (int i = 0; i < STOPS; i++) {
        for (unsigned seen = turns; turns == seen;)
            sched_yield();
        pthread_kill(worker, SIGUSR1);
        while (!suspended)
            sched_yield();
        sem_post(&work_queue);
        suspended = false;
    }
    finished = true;
    finish(worker);
    puts("done");
    return 0;
}
