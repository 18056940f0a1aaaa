/*
 * ENVRACE_PROTECT=1: the library makes the writes itself, and frees nothing that a reader could be
 * using. It needs no trace. The functions answer as libc's do, and set errno.
 */
#ifndef ENVRACE_RUNTIME_CORE_PROTECTION_H
#define ENVRACE_RUNTIME_CORE_PROTECTION_H

#include "runtime/core/state.h"

/* Read the setting, at start-up. */
void protection_start(void);

static inline bool protection_is_on(void)
{
    return runtime.image_flags & IMAGE_PROTECTED;
}

int protection_setenv(const char *name, const char *value, int overwrite);
int protection_unsetenv(const char *name);
int protection_putenv(char *entry);
int protection_clearenv(void);

void protection_after_fork(void);

#endif
