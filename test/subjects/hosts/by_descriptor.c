/* Starts itself in each way that uses a descriptor. With -DSTAND_IN, a library that gives an older
 * glibc the pidfd functions. */
#include "host.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>

typedef int spawner(int *, const char *, const posix_spawn_file_actions_t *,
                    const posix_spawnattr_t *, char *const[], char *const[]);

#ifdef STAND_IN

spawner pidfd_spawn, pidfd_spawnp;
pid_t pidfd_getpid(int descriptor);

static pid_t latest;

int pidfd_spawn(int *descriptor, const char *program, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[],
                char *const environment[])
{
    spawner *in_libc = (spawner *)dlsym(RTLD_NEXT, "posix_spawn");
    *descriptor = 1000;
    return in_libc(&latest, program, actions, attributes, arguments, environment);
}

spawner pidfd_spawnp __attribute__((alias("pidfd_spawn")));

pid_t pidfd_getpid(int descriptor)
{
    return descriptor == 1000 ? latest : -1;
}

#else

static char *arguments[3];

static void execute(int way, const char *path, const char *base_name, int folder)
{
    if (way == 0)
        fexecve(open(path, O_RDONLY), arguments, environ);
    if (way == 1)
        syscall(SYS_execveat, folder, base_name, arguments, environ, 0);
    int (*at)(int, const char *, char **, char **, int) = dlsym(RTLD_DEFAULT, "execveat");
    if (way == 2 && at) {
        printf("%d %d\n", at(folder, NULL, arguments, environ, 0), at(-1, "x", arguments, NULL, 0));
        fflush(stdout);
        at(AT_FDCWD, path, arguments, environ, 0);
    }
}

int main(int argc, char **argv)
{
    static char child[] = "child";
    if (argc > 1)
        return !reads_right();
    arguments[0] = argv[0];
    arguments[1] = child;
    char *folder = strdup(argv[0]), *slash = strrchr(folder, '/');
    *slash = '\0';
    for (int way = 0; way < 3; way++) {
        pid_t pid = fork();
        if (pid == 0) {
            execute(way, argv[0], slash + 1, open(folder, O_RDONLY));
            _exit(1);
        }
        MUST(status_of(pid) == 0);
    }
    free(folder);
    for (int way = 0; way < 2; way++) {
        spawner *spawn = (spawner *)dlsym(RTLD_DEFAULT, way ? "pidfd_spawnp" : "pidfd_spawn");
        int descriptor, status = 1;
        int result = spawn ? spawn(&descriptor, argv[0], NULL, NULL, arguments, environ) : ENOSYS;
        printf("%s\n", result ? strerror(result) : wait(&status) > 0 && !status ? "ran" : "failed");
    }
    return !reads_right();
}

#endif
