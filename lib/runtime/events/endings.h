/* How processes end: by their own exit, or by a signal that another sends. */
#ifndef ENVRACE_RUNTIME_EVENTS_ENDINGS_H
#define ENVRACE_RUNTIME_EVENTS_ENDINGS_H

#include <stdint.h>

/* The process is leaving of its own accord. Safe in a signal handler and after vfork. */
void endings_exit(void);

/* A signal is about to be sent to TARGET, as kill() takes it. */
void endings_signal(int32_t target);

#endif
