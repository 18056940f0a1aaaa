#include "symbols/coprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/base.h"

enum {
    ANSWER_TIMEOUT_MS = 60000,
    LINE_MAX_BYTES = 65536
};

struct coprocess {
    pid_t pid;
    int terminal;
    size_t pending;
    char input[LINE_MAX_BYTES];
};

/* atos flushes each answer only to a terminal. Returns the far end of a raw one, or -1. */
static int open_terminal(int *near)
{
    *near = posix_openpt(O_RDWR | O_NOCTTY);
    if (*near < 0)
        return -1;
    fcntl(*near, F_SETFD, FD_CLOEXEC);
    const char *name = grantpt(*near) == 0 && unlockpt(*near) == 0 ? ptsname(*near) : NULL;
    int far = name ? open(name, O_RDWR | O_NOCTTY) : -1;
    struct termios modes;
    if (far >= 0 && tcgetattr(far, &modes) == 0) {
        cfmakeraw(&modes);
        tcsetattr(far, TCSANOW, &modes);
    }
    if (far < 0)
        close(*near);
    return far;
}

struct coprocess *coprocess_start(const char *const *command)
{
    int near;
    int far = access(command[0], X_OK) == 0 ? open_terminal(&near) : -1;
    if (far < 0)
        return NULL;
    pid_t pid = fork();
    if (pid == 0) {
        setpgid(0, 0); /* the report that follows a Ctrl-C still needs it */
        dup2(far, STDIN_FILENO);
        dup2(far, STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
        execv(command[0], (char *const *)command);
        _exit(127);
    }
    close(far);
    if (pid < 0) {
        close(near);
        return NULL;
    }
    struct coprocess *process = must_allocate(1, sizeof *process);
    process->pid = pid;
    process->terminal = near;
    return process;
}

void coprocess_stop(struct coprocess *process)
{
    if (!process)
        return;
    close(process->terminal);
    kill(process->pid, SIGKILL);
    while (waitpid(process->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    free(process);
}

bool coprocess_ask(struct coprocess *process, const char *question)
{
    return dprintf(process->terminal, "%s\n", question) > 0;
}

char *coprocess_answer(struct coprocess *process)
{
    char *end;
    while (!(end = memchr(process->input, '\n', process->pending))) {
        struct pollfd wanted = {.fd = process->terminal, .events = POLLIN};
        int ready = poll(&wanted, 1, ANSWER_TIMEOUT_MS);
        if (ready < 0 && errno == EINTR)
            continue;
        ssize_t size = ready > 0 ? read(process->terminal, process->input + process->pending,
                                        sizeof process->input - process->pending)
                                 : 0;
        if (size <= 0)
            return NULL;
        process->pending += (size_t)size;
    }
    char *line = must_format("%.*s", (int)(end - process->input), process->input);
    process->pending -= (size_t)(end + 1 - process->input);
    memmove(process->input, end + 1, process->pending);
    return line;
}
