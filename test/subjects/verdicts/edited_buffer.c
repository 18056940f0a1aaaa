// A buffer that was given to putenv is edited between two reads of another thread.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static char entry[] = "APP_MODE=a";
static atomic_int step;

static void *read_mode(void *unused)
{
    const char *first = getenv("APP_MODE");
    for (step = 1; step != 2;)
        continue;
    return first == getenv("APP_MODE") ? unused : entry;
}

int main(void)
{
    pthread_t reader;
    putenv(entry);
    pthread_create(&reader, NULL, read_mode, NULL);
    while (step != 1)
        continue;
#ifndef UNEDITED
    entry[sizeof entry - 2] = 'b';
#endif
    step = 2;
    return pthread_join(reader, NULL);
}
