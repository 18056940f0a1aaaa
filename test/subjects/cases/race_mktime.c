// One thread adds new variables while another calls mktime, which reads TZ inside libc on every
// call.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void *add_names(void *arg)
{
    char name[32];
    for (int i = 0; i < 200; i++) {
        snprintf(name, sizeof name, "SLOT_%d", i);
        setenv(name, "x", 1);
    }
    return arg;
}

static void *convert_dates(void *arg)
{
    for (int i = 0; i < 200; i++) {
        struct tm date = {.tm_year = 100, .tm_mday = 1 + i};
        if (mktime(&date) == -1)
            exit(1);
    }
    return arg;
}

int main(void)
{
    pthread_t a, b;
    pthread_create(&a, NULL, convert_dates, NULL);
    pthread_create(&b, NULL, add_names, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
