/*
 * Usage: endless_writes FILE LIMIT. Three threads take turns to set numbered variables. FILE, which
 * outlives a kill, counts the calls that have returned. After LIMIT writes they only read.
 */
#include "../hosts/host.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint32_t *returned;
static unsigned long limit;

static void *work(void *unused)
{
    char name[32];

    for (unsigned reads = 0;; reads++) {
        pthread_mutex_lock(&mutex);
        if (*returned < limit) {
            snprintf(name, sizeof name, "WRITE_%u", *returned);
            setenv(name, "1", 1);
            ++*returned;
            unsetenv(name);
        }
        snprintf(name, sizeof name, "READ_%u", reads);
        MUST(!getenv(name));
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

int main(int argc, char **argv)
{
    MUST(argc == 3);
    int fd = open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0600);
    MUST(fd >= 0 && ftruncate(fd, sizeof *returned) == 0);
    returned = mmap(NULL, sizeof *returned, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    limit = strtoul(argv[2], NULL, 10);
    alarm(60);
    start(work, NULL);
    start(work, NULL);
    MUST(write(STDOUT_FILENO, "ready\n", 6) == 6);
    work(NULL);
}
