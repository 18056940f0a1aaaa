/* macOS has no stable system calls, so libc's must be kept from changing errno. */
#ifndef ENVRACE_RUNTIME_PLATFORM_KEEP_ERRNO_H
#define ENVRACE_RUNTIME_PLATFORM_KEEP_ERRNO_H

#include <errno.h>

static inline void restore_errno(const int *saved)
{
    errno = *saved;
}

/* errno gets its present value back when the enclosing block is left. */
#define KEEP_ERRNO const int kept_errno __attribute__((cleanup(restore_errno), unused)) = errno

#endif
