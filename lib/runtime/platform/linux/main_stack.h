/* The first thread's stack, and the arguments that the kernel left on it. */
#ifndef ENVRACE_RUNTIME_PLATFORM_LINUX_MAIN_STACK_H
#define ENVRACE_RUNTIME_PLATFORM_LINUX_MAIN_STACK_H

#include <stdint.h>

uintptr_t main_stack_top(void);

#endif
