/* Both threads use the variable under a semaphore that serves as a lock. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

static sem_t gate;
static int wrong;

static void *change_mode(void *unused)
{
    sem_wait(&gate);
    setenv("APP_MODE", "odd", 1);
    setenv("APP_MODE", "usual", 1);
    sem_post(&gate);
    return unused;
}

static void *read_mode(void *unused)
{
    sem_wait(&gate);
    wrong = strcmp(getenv("APP_MODE"), "usual") != 0;
    sem_post(&gate);
    return unused;
}

int main(void)
{
    pthread_t writer, reader;
    sem_init(&gate, 0, 1);
    setenv("APP_MODE", "usual", 1);
    pthread_create(&writer, NULL, change_mode, NULL);
    pthread_create(&reader, NULL, read_mode, NULL);
    pthread_join(writer, NULL);
    pthread_join(reader, NULL);
    return wrong;
}
