/* fork, vfork and posix_spawn while other threads load the library in argv[1]. */
#include "host.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdatomic.h>

static atomic_bool stop;

static void *load(void *path)
{
    while (!stop) {
        void *library = dlopen(path, RTLD_NOW);
        MUST(library);
        dlclose(library);
    }
    return NULL;
}

static int by_fork(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(!reads_right());
    return status_of(child);
}

static int by_vfork(char **command)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        execvp(command[0], command);
        _exit(127);
    }
    return status_of(child);
}

static int by_spawn(char **command)
{
    pid_t child;
    int error = posix_spawnp(&child, command[0], NULL, NULL, command, environ);
    return error ? error : status_of(child);
}

int main(int argc, char **argv)
{
    char *present[] = {(char[]){"true"}, NULL};
    char *missing[] = {(char[]){"no-such-program"}, NULL};

    MUST(argc == 2);
    pthread_t loaders[] = {start(load, argv[1]), start(load, argv[1])};
    for (int i = 0; i < 40; i++) {
        char **command = i % 8 ? present : missing;
        printf("%d %d %d %d\n", by_fork(), by_vfork(command), by_spawn(command), reads_right());
    }
    stop = true;
    finish(loaders[0]);
    finish(loaders[1]);
    return 0;
}
