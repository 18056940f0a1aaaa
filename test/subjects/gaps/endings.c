/* Usage: endings HOW. Runs a thread, and then ends in that way. */
#include "../hosts/host.h"

static void *read_one(void *unused)
{
    (void)unused;
    return getenv("UNRELATED");
}

int main(int argc, char **argv)
{
    MUST(argc == 2);
    finish(start(read_one, NULL));
    if (strcmp(argv[1], "_exit") == 0)
        _exit(0);
    if (strcmp(argv[1], "_Exit") == 0)
        _Exit(0);
#ifndef __APPLE__
    if (strcmp(argv[1], "quick_exit") == 0)
        quick_exit(0);
#endif
    if (strcmp(argv[1], "pthread_exit") == 0)
        pthread_exit(NULL);
    if (strcmp(argv[1], "exec") == 0)
        execl(argv[0], argv[0], "return", (char *)NULL);
    if (strcmp(argv[1], "killed") == 0)
        kill(getpid(), SIGKILL);
    MUST(strcmp(argv[1], "return") == 0);
    return 0;
}
