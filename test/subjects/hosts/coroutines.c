/* Reads on stacks that come and go, and a jump out of a handler on the way. */
#include "host.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    STACK_BYTES = 16 * 1024,
    GUARD_BYTES = 4096
};

static sigjmp_buf escape;
static int right;

static void read_twice(void)
{
    right += reads_right();
    right += reads_right();
}

static void jump_out(int number)
{
    read_twice();
    siglongjmp(escape, number);
}

static void run_coroutine(void)
{
    ucontext_t outside, inside;
    size_t size = STACK_BYTES + 2 * GUARD_BYTES;
    char *memory = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    MUST(mprotect(memory + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE) == 0);
    MUST(getcontext(&inside) == 0);
    inside.uc_stack = (stack_t){.ss_sp = memory + GUARD_BYTES, .ss_size = STACK_BYTES};
    inside.uc_link = &outside;
    makecontext(&inside, read_twice, 0);
    MUST(swapcontext(&outside, &inside) == 0);
    munmap(memory, size);
}

static void *work(void *unused)
{
    for (int i = 0; i < 20; i++)
        run_coroutine();
    if (sigsetjmp(escape, 1) == 0)
        raise(SIGUSR1);
    read_twice();
    return unused;
}

int main(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump_out}, NULL);
    work(NULL);
    finish(start(work, NULL));
    printf("%d right\n", right);
    return 0;
}
