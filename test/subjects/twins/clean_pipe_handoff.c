// The writer sets APP_MODE and then says so through a pipe.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int ends[2];

static void *set_mode(void *arg)
{
    setenv("APP_MODE", "odd", 1);
    if (write(ends[1], "", 1) != 1)
        exit(2);
    return arg;
}

static void *read_mode(void *arg)
{
    char byte;

    if (read(ends[0], &byte, 1) != 1)
        exit(2);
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
