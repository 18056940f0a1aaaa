/* Children with threads leave in every way, and are sent signals. */
#include "host.h"

static void *read_one(void *unused)
{
    MUST(reads_right());
    return unused;
}

static void leave_from_handler(int number)
{
    _exit(number);
}

static void say_goodbye(void)
{
    MUST(write(STDOUT_FILENO, "goodbye\n", 8) == 8);
}

static void leave(int way)
{
    finish(start(read_one, NULL));
    atexit(say_goodbye);
    signal(SIGUSR1, leave_from_handler);
    if (way == 0)
        _exit(11);
    if (way == 1)
        _Exit(12);
    if (way == 2)
        raise(SIGUSR1);
#ifndef __APPLE__
    at_quick_exit(say_goodbye);
    if (way == 3)
        quick_exit(13);
#endif
    exit(14);
}

static void send_signals(int (*send)(pid_t, int))
{
    pid_t child = fork();
    if (child == 0)
        _exit(pause());
    MUST(setpgid(child, child) == 0);
    const int numbers[] = {0, -1, SIGKILL};
    for (int i = 0; i < 3; i++) {
        errno = EDOM;
        int result = send(child, numbers[i]);
        printf("%d %d\n", result, errno);
    }
    printf("%d\n", status_of(child));
}

int main(void)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    finish(start(read_one, NULL));
    for (int way = 0; way < 5; way++) {
        pid_t child = fork();
        if (child == 0)
            leave(way);
        printf("%d\n", status_of(child));
    }
    pid_t child = vfork(); /* NOLINT(*.vfork): its _exit must not count as the parent's */
    if (child == 0)
        _exit(15);
    printf("%d\n", status_of(child));
    send_signals(kill);
    send_signals(killpg);
    return 0;
}
