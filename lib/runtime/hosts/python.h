/* CPython's global lock, which is built from a mutex and a condition but orders nothing. */
#ifndef ENVRACE_RUNTIME_HOSTS_PYTHON_H
#define ENVRACE_RUNTIME_HOSTS_PYTHON_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the host is CPython. Until this is called, the others return false and 0. */
bool python_find(void);

bool python_owns(uintptr_t object);

/* An address for the lock if the calling thread holds it, else 0. */
uintptr_t python_held_lock(void);

#endif
