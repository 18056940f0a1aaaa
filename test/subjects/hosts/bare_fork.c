/* Forks that run no fork handlers, then exec, while another thread keeps writing. */
#include "host.h"

#include <stdatomic.h>
#include <sys/syscall.h>

static atomic_bool finished;
static atomic_int writes;

static void *keep_writing(void *unused)
{
    while (!finished && writes++ < 50000)
        setenv("HOST_BUSY", "1", 1);
    return unused;
}

int main(void)
{
    MUST(reads_right() && setenv("HOST_BUSY", "1", 1) == 0);
    pthread_t writer = start(keep_writing, NULL);
    while (!writes)
        sched_yield();
    for (int i = 0; i < 10; i++) {
        pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (child == 0) {
            execl("/bin/sh", "sh", "-c", "exit 3", (char *)NULL);
            _exit(127);
        }
        printf("%d\n", status_of(child));
    }
    finished = true;
    finish(writer);
    return 0;
}
