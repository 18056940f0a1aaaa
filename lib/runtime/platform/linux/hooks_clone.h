/* Knowing, with no call to the OS, that a process has never had a second thread. */
#ifndef ENVRACE_RUNTIME_PLATFORM_LINUX_HOOKS_CLONE_H
#define ENVRACE_RUNTIME_PLATFORM_LINUX_HOOKS_CLONE_H

/* The host is about to make a clone that libc does not count. */
void clone_expect(void);

#endif
