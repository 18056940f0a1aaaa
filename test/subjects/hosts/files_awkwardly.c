/* Calls on files at awkward moments, in a test binary. The argument chooses which. */
#include "host.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "envrace.h"

static atomic_int entered;
static volatile sig_atomic_t handled;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Runs before the library's constructor does. */
static void early(void)
{
    struct stat status;
    MUST(stat(".", &status) == 0 && open("missing", O_RDONLY) < 0 && errno == ENOENT);
    MUST(chdir(".") == 0 && umask(umask(0)) == 0);
    MUST(pthread_mutex_init(&lock, NULL) == 0);
}
#ifdef __ELF__
__attribute__((used, section(".preinit_array"))) static void (*const run_early)(void) = early;
#endif

static void unwound(void *unused)
{
    (void)unused;
    printf("unwound %d\n", reads_right());
}

static void *open_for_ever(void *unused)
{
    pthread_cleanup_push(unwound, NULL);
    entered = 1;
    open("fifo", O_RDONLY);
    pthread_cleanup_pop(0);
    return unused;
}

static void cancel(void)
{
    unlink("fifo");
    MUST(mkfifo("fifo", 0600) == 0);
    pthread_t thread = start(open_for_ever, NULL);
    while (!entered)
        sched_yield();
    MUST(pthread_cancel(thread) == 0 && finish(thread) == PTHREAD_CANCELED);
}

/* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): errno is what a handler must save */
static void on_signal(int number)
{
    int saved = errno;
    handled += access(".", F_OK) == 0 && chdir(".") == 0 && number;
    errno = saved;
}
/* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */

static void *be_interrupted(void *unused)
{
    while (entered < 2)
        MUST(access(".", F_OK) == 0 && (handled % 50 || chdir(".") == 0));
    return unused;
}

static void interrupt(void)
{
    signal(SIGUSR1, on_signal);
    pthread_t thread = start(be_interrupted, NULL);
    for (int sent = 0; sent < 20; sent++) {
        pthread_kill(thread, SIGUSR1);
        while (handled <= sent)
            usleep(100);
    }
    entered = 2;
    finish(thread);
}

/* NOLINTNEXTLINE(misc-no-recursion): every path through it is another stack */
__attribute__((noinline)) static void descend(int depth)
{
    if (depth == 0) {
        MUST(access(".", F_OK) == 0);
        return;
    }
    descend(depth - 1);
    descend(depth - 1);
    __asm__ volatile("");
}

static void *open_many(void *unused)
{
    descend(14);
    pthread_mutex_lock(&lock);
    descend(0);
    pthread_mutex_unlock(&lock);
    return unused;
}

static void flood(void)
{
    for (int i = 0; i < 4; i++)
        finish(start(open_many, NULL));
    MUST(chdir("/") == 0);
}

/* NOLINTBEGIN(clang-analyzer-*fork): what is tested */
static void in_children(void)
{
    pid_t child = vfork();
    if (child == 0) {
        umask(0);
        if (chdir("/") == 0)
            execl("/bin/sh", "sh", "-c", "pwd", NULL);
        _exit(1);
    }
    MUST(status_of(child) == 0);
    child = fork();
    if (child == 0) {
        if (chdir(".") == 0)
            execl("/bin/sh", "sh", "-c", ":", NULL);
        _exit(1);
    }
    MUST(status_of(child) == 0);
}
/* NOLINTEND(clang-analyzer-*fork) */

#ifdef __linux__
static void *move_alone(void *unused)
{
    if (unshare(CLONE_FS) == 0)
        MUST(chdir("/") == 0 && access(".", F_OK) == 0);
    return unused;
}
#endif

int main(int argc, char **argv)
{
    MUST(argc == 2 && reads_right());
    early();
    envrace_party_begin(argv[1]);
    if (strcmp(argv[1], "cancel") == 0)
        cancel();
    if (strcmp(argv[1], "interrupt") == 0)
        interrupt();
    if (strcmp(argv[1], "flood") == 0)
        flood();
    if (strcmp(argv[1], "children") == 0)
        in_children();
#ifdef __linux__
    if (strcmp(argv[1], "unshare") == 0)
        finish(start(move_alone, NULL));
#endif
    return 0;
}
