/*
 * Usage: crash_in_getenv crash|survive. One thread reads while another has put a string into the
 * environment and, for "crash", has taken its memory away. An atomic flag fixes the order.
 */
#include "../hosts/host.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

static atomic_bool written;

static void *put_and_unmap(void *mode)
{
    static const char entry[] = "SHORT_LIVED=1";
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    putenv(memcpy(page, entry, sizeof entry));
    if (strcmp(mode, "crash") == 0)
        mprotect(page, 4096, PROT_NONE);
    written = true;
    return NULL;
}

static void *read_other_name(void *unused)
{
    while (!written)
        sched_yield();
    return getenv("UNRELATED") ? &written : unused;
}

int main(int argc, char **argv)
{
    MUST(argc == 2 && setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    pthread_t threads[] = {start(read_other_name, NULL), start(put_and_unmap, argv[1])};
    finish(threads[0]);
    finish(threads[1]);
    return 0;
}
