/*
 * Usage: interrupted_hook read|write NAME. A signal handler uses NAME while its thread is inside
 * getenv, and another thread changes SHARED.
 */
#include "../hosts/host.h"

#include <sys/mman.h>

enum {
    PAGE_BYTES = 65536
};

static char *page, **arguments;
static char *volatile seen;

static void handle(int number)
{
    (void)number;
    if (strcmp(arguments[1], "read") == 0)
        seen = getenv(arguments[2]);
    else
        setenv(arguments[2], "handler", 1);
    mprotect(page, PAGE_BYTES, PROT_READ);
}

static void *change(void *unused)
{
    setenv("SHARED", "new", 1);
    return unused;
}

int main(int argc, char **argv)
{
    MUST(argc == 3);
    arguments = argv;
    page = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handle}, NULL);
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = handle}, NULL);
    setenv("SHARED", "old", 1);
    pthread_t thread = start(change, NULL);
    seen = getenv(page);
    finish(thread);
    return 0;
}
