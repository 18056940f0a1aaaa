// One thread adds new variables, growing the environ array, while another looks up an unrelated
// name.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *add_names(void *arg)
{
    char name[32];
    for (int i = 0; i < 200; i++) {
        snprintf(name, sizeof name, "SLOT_%d", i);
        setenv(name, "x", 1);
    }
    return arg;
}

static void *look_up(void *arg)
{
    for (int i = 0; i < 500; i++)
        if (getenv("APP_ABSENT"))
            exit(1);
    return arg;
}

int main(void)
{
    pthread_t a, b;
    pthread_create(&a, NULL, look_up, NULL);
    pthread_create(&b, NULL, add_names, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
