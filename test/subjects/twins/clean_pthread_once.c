// Both threads pass through one pthread_once before they read.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;

static void set_mode(void)
{
    setenv("APP_MODE", "usual", 1);
}

static void *insider(void *arg)
{
    pthread_once(&once, set_mode);
    if (strcmp(getenv("APP_MODE"), "usual") != 0)
        exit(1);
    return arg;
}

static void *second_insider(void *arg)
{
    pthread_once(&once, set_mode);
    if (strcmp(getenv("APP_MODE"), "usual") != 0)
        exit(1);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    setenv("APP_MODE", "early", 1);
    pthread_create(&a, NULL, insider, NULL);
    pthread_create(&b, NULL, second_insider, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
