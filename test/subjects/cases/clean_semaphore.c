// One thread sets APP_MODE and then posts the semaphore the reader waits on.
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

static sem_t ready;

static void *writer(void *arg)
{
    setenv("APP_MODE", "fast", 1);
    sem_post(&ready);
    return arg;
}

static void *reader(void *arg)
{
    while (sem_wait(&ready)) {
    }
    if (!getenv("APP_MODE"))
        exit(1);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    sem_init(&ready, 0, 0);
    pthread_create(&a, NULL, reader, NULL);
    pthread_create(&b, NULL, writer, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
