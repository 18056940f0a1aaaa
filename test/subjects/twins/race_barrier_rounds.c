// One barrier a round: the next round's write can overtake this round's read.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t barrier;

static void *publish(void *arg)
{
    static const char *const rounds[] = {"0", "1", "2"};

    for (int round = 0; round < 3; round++) {
        setenv("APP_ROUND", rounds[round], 1);
        pthread_barrier_wait(&barrier);
        usleep(5000); /* work that usually hides the race */
    }
    return arg;
}

static void *consume(void *arg)
{
    for (int round = 0; round < 3; round++) {
        pthread_barrier_wait(&barrier);
        if (atoi(getenv("APP_ROUND")) != round)
            exit(1);
    }
    return arg;
}

int main(void)
{
    pthread_t a, b;
    setenv("APP_ROUND", "none", 1);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&a, NULL, publish, NULL);
    pthread_create(&b, NULL, consume, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
