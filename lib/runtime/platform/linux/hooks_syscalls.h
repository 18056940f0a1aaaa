/* The calls on files and programs that Rust's crates make through syscall(). */
#ifndef ENVRACE_RUNTIME_PLATFORM_LINUX_HOOKS_SYSCALLS_H
#define ENVRACE_RUNTIME_PLATFORM_LINUX_HOOKS_SYSCALLS_H

#include <sys/syscall.h>

#include "runtime/core/state.h"

bool syscalls_takes_path(long number);

static inline bool syscalls_is_followed(long number)
{
    return number == SYS_execveat ||
           (number != SYS_futex && PEEK(runtime.follows_files) && syscalls_takes_path(number));
}

/* Record such a call, and make it through NEXT. */
long syscalls_follow(const struct caller *caller, long (*next)(long, ...), long number,
                     const long arguments[6]);

#endif
