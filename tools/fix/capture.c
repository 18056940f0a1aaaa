#include "fix/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "launch/environment.h"
#include "launch/terminal.h"

bool capture_has_terminal(enum terminal_use use)
{
    bool users = isatty(STDOUT_FILENO) || isatty(STDERR_FILENO);
    return use == TERMINAL_AS_USER ? users : use == TERMINAL_REVERSED && !users;
}

static void end_line(struct capture *capture)
{
    VEC_PUSH(capture->line, '\0');
    capture->on_line(capture, capture->line.items);
    capture->line.count = 0;
}

static void take_output(void *context)
{
    struct capture *capture = context;
    char bytes[BUFSIZ];
    ssize_t size = terminal_read(capture->request.watched_fd, bytes, sizeof bytes);
    for (ssize_t i = 0; i < size; i++) {
        VEC_PUSH(capture->line, (char)(bytes[i] ? bytes[i] : ' '));
        if (bytes[i] == '\n')
            end_line(capture);
    }
    if (size > 0 && capture->on_bytes)
        capture->on_bytes(capture);
}

/* Tests look at their input, TERM and /dev/tty too, to tell whether someone is watching. */
static bool run_reversed(struct capture *capture, struct process_result *result,
                         struct error *error)
{
    struct environment environment = {0};
    environment_copy(&environment,
                     capture->request.environment ? capture->request.environment : environ);
    const char *kind = getenv("TERM");
    bool has_terminal = capture_has_terminal(TERMINAL_REVERSED);
    if (has_terminal && (!kind || strcmp(kind, "dumb") == 0))
        environment_set(&environment, "TERM", "xterm");
    capture->request.environment = environment.entries.items;
    capture->request.own_session = true;

    int own_input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    dup2(has_terminal ? capture->request.output_fd : nothing, STDIN_FILENO);
    bool ran = process_run(&capture->request, result, error);
    dup2(own_input < 0 ? nothing : own_input, STDIN_FILENO);
    close(own_input);
    close(nothing);
    environment_free(&environment);
    return ran;
}

/* Not a quiet command: that would lose the middle of its output, and its place at the terminal. */
bool capture_run(struct capture *capture, struct process_result *result, struct error *error)
{
    int ends[2];
    bool has_terminal = capture_has_terminal(capture->terminal);
    if ((has_terminal ? terminal_open(ends) : pipe(ends)) != 0)
        return error_set(error, "cannot make a %s: %s", has_terminal ? "terminal" : "pipe",
                         strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    capture->request.output_fd = ends[1];
    capture->request.watched_fd = ends[0];
    capture->request.on_readable = take_output;
    capture->request.context = capture;
    bool ran = capture->terminal == TERMINAL_REVERSED
                   ? run_reversed(capture, result, error)
                   : process_run(&capture->request, result, error);
    if (capture->line.count)
        end_line(capture);
    VEC_FREE(capture->line);
    close(ends[0]);
    close(ends[1]);
    return ran;
}
