// Removing one variable shifts the array under a lookup of another.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void *change_other(void *arg)
{
    unsetenv("APP_OTHER");
    return arg;
}

static void *read_mode(void *arg)
{
    if (!getenv("APP_MODE"))
        exit(1);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    setenv("APP_OTHER", "old", 1);
    setenv("APP_MODE", "usual", 1);
    pthread_create(&a, NULL, read_mode, NULL);
    pthread_create(&b, NULL, change_other, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
