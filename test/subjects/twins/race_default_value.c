// A default is set with overwrite on, so it replaces the value that another thread reads.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void *set_default(void *arg)
{
    setenv("APP_MODE", "odd", 1);
    return arg;
}

static void *read_mode(void *arg)
{
    if (strcmp(getenv("APP_MODE"), "usual") != 0)
        exit(1);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    setenv("APP_MODE", "usual", 1);
    pthread_create(&a, NULL, read_mode, NULL);
    pthread_create(&b, NULL, set_default, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
