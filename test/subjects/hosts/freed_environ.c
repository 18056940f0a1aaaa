/* As bash and Perl do: keeps environ in its own memory, and frees that in a child before exec. */
#include "host.h"

#include <sys/mman.h>

enum {
    ROOM = 1 << 16
};

static void *nothing(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    MUST(reads_right());
    if (argc == 1)
        return 0;
    if (strcmp(argv[1], "threaded") == 0)
        finish(start(nothing, NULL));

    char **first = environ;
    char **own = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    for (size_t i = 0; first[i]; i++)
        own[i] = first[i];
    environ = own;
    pid_t child = fork();
    if (child == 0) {
        mprotect(own, ROOM, PROT_NONE);
        execve(argv[0], (char *[]){argv[0], NULL}, first);
        _exit(1);
    }
    printf("status %d\n", status_of(child));
    return 0;
}
