// The writer says through a pipe that APP_MODE is ready, and only then sets it.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int ends[2];

static void *set_mode(void *arg)
{
    if (write(ends[1], "", 1) != 1)
        exit(2);
    setenv("APP_MODE", "odd", 1);
    return arg;
}

static void *read_mode(void *arg)
{
    char byte;

    if (read(ends[0], &byte, 1) != 1)
        exit(2);
    usleep(5000); /* work that usually hides the race */
    if (strcmp(getenv("APP_MODE"), "odd") != 0)
        exit(1);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    setenv("APP_MODE", "usual", 1);
    if (pipe(ends) != 0)
        return 2;
    pthread_create(&a, NULL, read_mode, NULL);
    pthread_create(&b, NULL, set_mode, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
