/* getenv in a handler that interrupts getenv, locks and malloc, also on a small alternate stack. */
#include "host.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum {
    SIGNALS = 3000,
    ALTERNATE_BYTES = 32 * 1024,
    GUARD_BYTES = 64 * 1024
};

static atomic_int handled, wrong;
static atomic_bool ready, stop;

static void handle(int number)
{
    int interrupted_errno = errno;

    errno = number;
    wrong += !reads_right() || errno != number;
    errno = interrupted_errno;
    handled++;
}

static void *work(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    char *memory = mmap(NULL, GUARD_BYTES + ALTERNATE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    MUST(mprotect(memory, GUARD_BYTES, PROT_NONE) == 0);
    MUST(sigaltstack(&(stack_t){.ss_sp = memory + GUARD_BYTES, .ss_size = ALTERNATE_BYTES}, NULL) ==
         0);
    ready = true;
    for (unsigned i = 0; !stop; i++) {
        pthread_mutex_lock(&mutex);
        wrong += !reads_right();
        pthread_mutex_unlock(&mutex);
        void *volatile block = malloc(1 + i % 5000);
        free(block);
        /* On one core, only the thread itself can keep the signals coming. */
        if (i % 64 == 0)
            raise(i % 128 ? SIGUSR1 : SIGUSR2);
    }
    return unused;
}

int main(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    pthread_t worker = start(work, NULL);
    while (!ready)
        sched_yield();
    for (int sent = 0; sent < SIGNALS || handled < SIGNALS; sent++)
        pthread_kill(worker, sent % 2 ? SIGUSR1 : SIGUSR2);
    stop = true;
    finish(worker);
    printf("wrong %d\n", wrong);
    return 0;
}
