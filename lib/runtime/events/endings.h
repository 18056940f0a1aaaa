/* How processes end: by their own exit, or by a signal that another sends. */
#ifndef ENVRACE_RUNTIME_EVENTS_ENDINGS_H
#define ENVRACE_RUNTIME_EVENTS_ENDINGS_H

#include <stdint.h>

/* The process is leaving of its own accord. Safe in a signal handler and after vfork. */
void endings_exit(int status);

/* exit() was called. The host's handlers and destructors are still to run. */
void endings_expect(int status);

/* These two are for the library's constructor and destructor. The first may allocate. */
void endings_start(void);
void endings_unload(void);

/* A signal is about to be sent to TARGET, as kill() takes it. */
void endings_signal(int32_t target);

#endif
