#ifndef ENVRACE_RUNTIME_PLATFORM_PEEK_H
#define ENVRACE_RUNTIME_PLATFORM_PEEK_H

#include <stdbool.h>

/* Call before the host installs a seccomp filter. */
void peek_expect_filter(void);

/* Whether it may have done so. A system call that the host does not make itself may then kill. */
bool peek_expects_filter(void);

#endif
