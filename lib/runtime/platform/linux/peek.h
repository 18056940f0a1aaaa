#ifndef ENVRACE_RUNTIME_PLATFORM_PEEK_H
#define ENVRACE_RUNTIME_PLATFORM_PEEK_H

/* Call before the host installs a seccomp filter. */
void peek_expect_filter(void);

#endif
