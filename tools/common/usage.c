#include "common/usage.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/output_file.h"
#include "common/status.h"
#include "output/inert.h"

int complain(const char *command, const char *format, ...)
{
    char message[4 * sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    struct arena arena = {0};
    fprintf(stderr, "%s: %s\n", command, inert_line(&arena, message));
    arena_free(&arena);
    return STATUS_TROUBLE;
}

static void do_nothing(int number)
{
    (void)number;
}

/* A handler, unlike SIG_IGN, does not outlast exec. */
void survive_closed_pipes(void)
{
    struct sigaction action;
    if (sigaction(SIGPIPE, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        sigaction(SIGPIPE, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART},
                  NULL);
}

int finish_stdout(const char *command, int status)
{
    if (output_file_flush(stdout))
        return status;
    return complain(command, "cannot write the output: %s", strerror(errno));
}

int print_version(const char *command)
{
    printf("%s %s\n", command, ENVRACE_VERSION);
    return finish_stdout(command, STATUS_CLEAN);
}
