/*
 * musl has no unwind tables, so a walk from one of its own reads cannot leave it. Hooks on the
 * functions that make those reads note where the host came in, and the walk resumes there.
 */
#ifndef ENVRACE_RUNTIME_PLATFORM_LIBC_ENTRY_H
#define ENVRACE_RUNTIME_PLATFORM_LIBC_ENTRY_H

#include <features.h>

#include "runtime/platform/platform.h"

#ifdef __GLIBC__

static const struct caller *const libc_entry = NULL;

#else

/* The caller of the libc function that this thread is in, or NULL. */
extern _Thread_local const struct caller *libc_entry __attribute__((tls_model("initial-exec")));

#endif

#endif
