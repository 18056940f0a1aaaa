/* The calls on files and programs that Rust's crates make through syscall(). */
#ifndef ENVRACE_RUNTIME_PLATFORM_LINUX_HOOKS_SYSCALLS_H
#define ENVRACE_RUNTIME_PLATFORM_LINUX_HOOKS_SYSCALLS_H

#include <sys/syscall.h>

#include "runtime/core/state.h"

/* The same on every CPU, and missing from older headers. */
enum {
    SYSCALL_OPENAT2 = 437,
    SYSCALL_FACCESSAT2 = 439
};

static inline bool syscalls_is_followed(long number)
{
    if (number == SYS_statx || number == SYS_openat || number == SYS_renameat2 ||
        number == SYSCALL_OPENAT2 || number == SYSCALL_FACCESSAT2)
        return PEEK(runtime.runs_tests);
    return number == SYS_execveat;
}

/* Record such a call, and make it through NEXT. */
long syscalls_follow(const struct caller *caller, long (*next)(long, ...), long number,
                     const long arguments[6]);

#endif
