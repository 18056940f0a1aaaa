#include "fix/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/usage.h"
#include "fix/journal.h"

static volatile sig_atomic_t watchdog, lifeline;

/* Only calls that a signal handler may make. */
void watchdog_finish(void)
{
    if (!watchdog)
        return;
    /* A byte, since the keeper of a running command holds the pipe open too. */
    ssize_t written = write(lifeline, "", 1);
    (void)written; /* it fails only if the watchdog is gone */
    while (waitpid(watchdog, NULL, 0) < 0 && errno == EINTR)
        continue;
    watchdog = 0;
    close(lifeline);
}

static void die_after_watchdog(int number)
{
    watchdog_finish();
    raise(number);
}

/* So that the files are back by the time that the shell prompts again. */
static void delay_fatal_signals(void)
{
    static const int numbers[] = {SIGABRT, SIGALRM, SIGUSR1, SIGUSR2,
                                  SIGXCPU, SIGXFSZ, SIGSEGV, SIGBUS};
    struct sigaction action = {.sa_handler = die_after_watchdog, .sa_flags = (int)SA_RESETHAND};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
    }
}

static _Noreturn void watch(const char *root, int pipe_end)
{
    char byte;
    while (read(pipe_end, &byte, 1) < 0 && errno == EINTR)
        continue;
    struct error error;
    size_t restored = 0;
    if (!journal_take_back(root, &restored, &error))
        complain("envrace fix", "%s; the next `fix --apply` takes the patch back", error.message);
    else if (restored)
        complain("envrace fix", "the patch was not proved, so it is taken back");
    _exit(0);
}

bool watchdog_start(const char *root, struct error *error)
{
    int ends[2];
    if (pipe(ends) != 0)
        return error_set(error, "cannot make a pipe: %s", strerror(errno));
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    sigset_t all, mask;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &mask);
    pid_t child = fork();
    int cause = errno;
    if (child == 0) {
        close(ends[1]);
        watch(root, ends[0]);
    }
    close(ends[0]);
    if (child > 0) {
        /* With its signals blocked and a group of its own, only a SIGKILL aimed at it ends it. */
        setpgid(child, child);
        lifeline = ends[1];
        watchdog = child;
        delay_fatal_signals();
    } else {
        close(ends[1]);
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return child > 0 || error_set(error, "cannot start a process: %s", strerror(cause));
}
