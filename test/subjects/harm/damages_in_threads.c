/* A thread that meets another's APP_PURGE removes dev.db, and the program passes. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static int handshake[2];

static void *reader(void *unused)
{
    if (getenv("APP_PURGE"))
        unlink("dev.db");
    return write(handshake[1], "", 1) == 1 ? unused : NULL;
}

static void *writer(void *unused)
{
    char byte;
    /* In a plain run the reader comes first. A rerun is not held to that. */
    if (!getenv("ENVRACE_PLAN") && read(handshake[0], &byte, 1) != 1)
        abort();
    setenv("APP_PURGE", "1", 1);
    unsetenv("APP_PURGE");
    return unused;
}

int main(void)
{
    pthread_t threads[2];
    return pipe(handshake) || pthread_create(&threads[0], NULL, reader, NULL) ||
           pthread_create(&threads[1], NULL, writer, NULL) || pthread_join(threads[0], NULL) ||
           pthread_join(threads[1], NULL);
}
