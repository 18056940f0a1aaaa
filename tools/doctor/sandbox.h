/* Trying the sandbox that reruns get on this machine. */
#ifndef ENVRACE_TOOLS_DOCTOR_SANDBOX_H
#define ENVRACE_TOOLS_DOCTOR_SANDBOX_H

#include "doctor/rust.h"

/* SELF is this program. *TEXT says which way is in use, or what went wrong. */
enum doctor_outcome doctor_try_sandbox(struct arena *arena, const char *self, const char *scratch,
                                       const char **text);

#endif
