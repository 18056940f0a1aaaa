/* argv[1] parties, each on its own thread. Every tenth writes SHARED, and the others read it. */
#include <envrace.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_long started;

static void *play(void *unused)
{
    long number = started++;
    char name[32];
    snprintf(name, sizeof name, "suite::case_%04ld", number);
    envrace_party_begin(name);
    if (number % 10 == 0) {
        setenv("SHARED", name, 1);
        setenv("SHARED", "usual", 1);
    } else if (!getenv("SHARED")) { /* the read */
        abort();
    }
    envrace_party_end();
    return unused;
}

int main(int argc, char **argv)
{
    setenv("SHARED", "usual", 1);
    for (long left = argc == 2 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, play, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    return 0;
}
