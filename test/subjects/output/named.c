/* Two threads race on the variable argv[1]; the writer is the party argv[2]. */
#include <envrace.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_bool written;

static void *writer(void *argument)
{
    char **argv = argument;
    envrace_party_begin(argv[2]);
    setenv(argv[1], "new", 1);
    setenv(argv[1], "old", 1);
    written = 1;
    return NULL;
}

static void *reader(void *argument)
{
    char **argv = argument;
    envrace_party_begin("reader");
    while (!written)
        sched_yield();
    return getenv(argv[1]);
}

int main(int argc, char **argv)
{
    pthread_t threads[2];
    if (argc != 3 || setenv(argv[1], "old", 1) != 0)
        return 2;
    pthread_create(&threads[0], NULL, writer, argv);
    pthread_create(&threads[1], NULL, reader, argv);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return 0;
}
