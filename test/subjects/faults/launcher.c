/* Usage: launcher MODE PROGRAM [ARGUMENT...]. Starts PROGRAM in a way that may blind the library.
 */
#include "../hosts/host.h"

#include <spawn.h>
#include <sys/prctl.h>

enum {
    SET_MDWE = 65,
    REFUSE_EXECUTE_GAIN = 1,
    UNSUPPORTED = 77
};

static char **command;
static char **environment;

static void *launch(void *unused)
{
    pid_t child;

    MUST(posix_spawn(&child, command[0], NULL, NULL, command, environment) == 0);
    MUST(status_of(child) == 0);
    return unused;
}

int main(int argc, char **argv)
{
    static char *empty[1];

    MUST(argc >= 3);
    command = argv + 2;
    environment = strcmp(argv[1], "empty-environment") == 0 ? empty : environ;
    if (strcmp(argv[1], "no-code-changes") == 0 && prctl(SET_MDWE, REFUSE_EXECUTE_GAIN, 0, 0, 0))
        return UNSUPPORTED;
    finish(start(launch, NULL));
    return 0;
}
