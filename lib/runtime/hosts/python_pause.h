/*
 * A thread that paused with CPython's global lock would stop all the others. Dropping the lock in
 * the middle of C code would allow orders that the program cannot have, so the pause is put off to
 * a place where the interpreter itself may change threads.
 */
#ifndef ENVRACE_RUNTIME_HOSTS_PYTHON_PAUSE_H
#define ENVRACE_RUNTIME_HOSTS_PYTHON_PAUSE_H

#include <stdbool.h>

struct python_pauser {
    bool (*is_due)(void);
    void (*pause)(void); /* called without the lock */
};

/*
 * From now on the calling thread, which holds the lock, asks PAUSER at each call and return in
 * Python code. PAUSER is the same in every call. This allocates, and displaces a profiler, so it is
 * only for reruns, and not for a hook that an allocator may have called. False if it cannot be
 * done.
 */
bool python_pause_follow(const struct python_pauser *pauser);

#endif
