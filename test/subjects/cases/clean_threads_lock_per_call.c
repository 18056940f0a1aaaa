// The lock is kept from the write to the read.
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static pthread_mutex_t env_lock = PTHREAD_MUTEX_INITIALIZER;
static int rounds = 1;
static int hour_in(const char *zone)
{
    pthread_mutex_lock(&env_lock);
    setenv("TZ", zone, 1);
    usleep(1);
    time_t start = 0;
    int hour = localtime(&start)->tm_hour;
    pthread_mutex_unlock(&env_lock);
    return hour;
}
static void *east(void *arg)
{
    for (int i = 0; i < rounds; i++)
        if (hour_in("AAA-9") != 9)
            exit(1);
    return arg;
}
static void *west(void *arg)
{
    if (rounds == 1)
        usleep(20000);
    for (int i = 0; i < rounds; i++)
        if (hour_in("BBB-3") != 3)
            exit(1);
    return arg;
}
int main(int argc, char **argv)
{
    if (argc > 1)
        rounds = 2000;
    pthread_t a, b;
    pthread_create(&a, NULL, east, NULL);
    pthread_create(&b, NULL, west, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
}
