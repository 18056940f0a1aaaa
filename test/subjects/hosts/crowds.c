/* Usage: crowds threads|processes COUNT. Each of them reads a variable. */
#include "host.h"

#include <spawn.h>

enum {
    AT_ONCE = 200
};

static pthread_barrier_t all_started;

static void *work(void *unused)
{
    pthread_barrier_wait(&all_started);
    MUST(reads_right());
    return unused;
}

static void run_threads(long count)
{
    pthread_t threads[AT_ONCE];

    pthread_barrier_init(&all_started, NULL, AT_ONCE);
    for (long done = 0; done < count; done += AT_ONCE) {
        for (int i = 0; i < AT_ONCE; i++)
            threads[i] = start(work, NULL);
        for (int i = 0; i < AT_ONCE; i++)
            finish(threads[i]);
    }
}

static void run_processes(char *self, long count)
{
    for (long done = 0; done < count; done++) {
        pid_t child;
        if (done % 2)
            MUST(posix_spawn(&child, self, NULL, NULL, (char *[]){self, NULL}, environ) == 0);
        else if ((child = fork()) == 0)
            _exit(!reads_right());
        MUST(status_of(child) == 0);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return !reads_right();
    if (strcmp(argv[1], "threads") == 0)
        run_threads(strtol(argv[2], NULL, 10));
    else
        run_processes(argv[0], strtol(argv[2], NULL, 10));
    puts("done");
    return 0;
}
