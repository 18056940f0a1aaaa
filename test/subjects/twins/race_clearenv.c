// clearenv frees the array that another thread scans for an absent name.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void *clear_all(void *arg)
{
    clearenv();
    return arg;
}

static void *look_up(void *arg)
{
    if (getenv("APP_ABSENT"))
        exit(1);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    setenv("APP_MODE", "usual", 1);
    pthread_create(&a, NULL, look_up, NULL);
    pthread_create(&b, NULL, clear_all, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
