#include "runtime/events/endings.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/platform/platform.h"

INTERPOSE(void, exit, int status)
{
    endings_expect(status);
    NEXT(exit)(status);
}

INTERPOSE(void, _exit, int status)
{
    endings_exit(status);
    NEXT(_exit)(status);
}

INTERPOSE(void, _Exit, int status)
{
    endings_exit(status);
    NEXT(_Exit)(status);
}

INTERPOSE(int, kill, pid_t target, int signal)
{
    if (signal)
        endings_signal(target);
    return NEXT(kill)(target, signal);
}

INTERPOSE(int, killpg, pid_t group, int signal)
{
    if (signal && group > 0)
        endings_signal(-group);
    return NEXT(killpg)(group, signal);
}
