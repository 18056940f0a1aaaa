#include "fix/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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
    ssize_t size = read(capture->request.watched_fd, bytes, sizeof bytes);
    for (ssize_t i = 0; i < size; i++) {
        VEC_PUSH(capture->line, (char)(bytes[i] ? bytes[i] : ' '));
        if (bytes[i] == '\n')
            end_line(capture);
    }
    if (size > 0 && capture->on_bytes)
        capture->on_bytes(capture);
}

/* Not a quiet command: that would lose the middle of its output, and its place at the terminal. */
bool capture_run(struct capture *capture, struct process_result *result, struct error *error)
{
    int ends[2];
    if (pipe(ends) != 0)
        return error_set(error, "cannot make a pipe: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    capture->request.output_fd = ends[1];
    capture->request.watched_fd = ends[0];
    capture->request.on_readable = take_output;
    capture->request.context = capture;
    bool ran = process_run(&capture->request, result, error);
    if (capture->line.count)
        end_line(capture);
    VEC_FREE(capture->line);
    close(ends[0]);
    close(ends[1]);
    return ran;
}
