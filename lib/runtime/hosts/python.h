/* CPython: its threads' names, and its global lock, which is built from a mutex and a condition but
 * orders nothing. */
#ifndef ENVRACE_RUNTIME_HOSTS_PYTHON_H
#define ENVRACE_RUNTIME_HOSTS_PYTHON_H

#include "runtime/core/text.h"

/* Whether the host is CPython. Until this is called, the others return false and 0. */
bool python_find(void);

/* Whether OBJECT, a mutex or a condition, is part of the interpreter's state. */
bool python_owns(uintptr_t object);
bool python_is_interpreter(uintptr_t code);

/* Whether the calling thread may run Python code: it holds the lock, if this build has one. */
bool python_is_attached(void);

/* An address for the lock if the calling thread holds it, else 0. */
uintptr_t python_global_lock(void);

/* Whether a pause here would hold other threads up. Without the lock, one that stops them all, as
 * the collector does, still waits for every thread that is attached. */
bool python_held_lock(void);

/*
 * Add the str that the attributes in PATH, which ends in NULL, lead to from OBJECT. This allocates,
 * so it is only for a hook that a built-in function has called, and only for plain attributes,
 * which run no Python code. It takes the lock if that function has dropped it.
 */
bool python_read_attribute(uintptr_t object, const char *const *path, struct text *text);

/* If the calling thread is in Thread.start(), store the new thread's name. */
bool python_name_new_thread(char *name, size_t size);

#endif
