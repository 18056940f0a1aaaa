/* Starting a process behind Seatbelt, and under the library's watch. */
#include "launch/sandbox/sandbox.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/sandbox/platform/darwin/seatbelt.h"
#include "launch/sandbox/questions.h"

/* The child sends its error, which is empty once it is inside. */
static pid_t try_fork(const struct sandbox_request *request, struct error *error)
{
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0) {
        error_set(error, "cannot start a process: %s", strerror(errno));
        return -1;
    }
    close(ends[child != 0]);
    if (child == 0) {
        *error = (struct error){0};
        bool is_inside = seatbelt_enter(request, error);
        if (write(ends[1], error, sizeof *error) < 0 || !is_inside)
            _exit(1);
    } else {
        if (read(ends[0], error, sizeof *error) <= 0)
            error_set(error, "the system ended the process that asked for a sandbox");
        if (*error->message)
            waitpid(child, NULL, 0);
    }
    close(ends[child == 0]);
    return *error->message ? -1 : child;
}

/* Reruns share the real files and the network here, so whatever is asked for, the world is open. */
pid_t sandbox_fork(struct sandbox *sandbox, const struct process_request *request)
{
    *sandbox =
        (struct sandbox){.journal.request = request->sandbox, .report.world = WORLD_OPEN, .fd = -1};
    struct error error;
    sandbox->command = questions_listen(sandbox, &error) ? try_fork(request->sandbox, &error) : -1;
    if (sandbox->command < 0)
        sandbox_refuse(sandbox, &error);
    return sandbox->command;
}
