#include "runtime/platform/linux/hooks_syscalls.h"

#include "runtime/hooks/files.h"
#include "runtime/platform/linux/hooks_children.h"

static unsigned use_of(long number, const long *arguments)
{
    unsigned uses = AT((int)arguments[0], (const char *)arguments[1]);
    uint64_t flags; /* the first member of struct open_how */

    if (number == SYS_openat)
        return uses | use_of_flags((int)arguments[2]);
    if (number == SYSCALL_OPENAT2 && platform_peek(&flags, (uintptr_t)arguments[2], sizeof flags))
        return uses | use_of_flags((int)flags);
    if (number == SYS_renameat2)
        return uses | AT((int)arguments[2], (const char *)arguments[3]);
    return uses;
}

long syscalls_follow(const struct caller *caller, long (*next)(long, ...), long number,
                     const long arguments[6])
{
    struct child_start start;
    unsigned pending = 0;

    if (number == SYS_execveat)
        start = hooks_executing_at(caller, (int)arguments[0], (const char *)arguments[1],
                                   (char *const *)arguments[3]);
    else
        pending = files_using(caller, use_of(number, arguments));
    long result = next(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                       arguments[5]);
    if (number == SYS_execveat)
        children_started(&start, 0);
    files_used(pending);
    return result;
}
