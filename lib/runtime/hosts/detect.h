/* Finding out what kind of program the host is. */
#ifndef ENVRACE_RUNTIME_HOSTS_DETECT_H
#define ENVRACE_RUNTIME_HOSTS_DETECT_H

#include <stdint.h>

/* Set runtime.threaded and runtime.host_flags, once. Called by THREAD when it is about to start, or
 * has found, the second one: a process with one thread never pays for this. */
void detect_host(uint32_t thread);

/* The same, and add FLAGS, which only the host's behaviour has shown. */
void detect_more(uint32_t thread, unsigned flags);

#endif
