/* On macOS, Rust's Mutex is a pointer to a pthread mutex, which its first use puts on the heap. */
#ifndef ENVRACE_RUNTIME_HOSTS_RUST_MUTEXES_H
#define ENVRACE_RUNTIME_HOSTS_RUST_MUTEXES_H

#include "runtime/record/thread.h"

static inline bool rust_mutexes_are_hooked(void)
{
    return runtime.description.libc == LIBC_APPLE && runtime.host_flags & HOST_RUST;
}

/* The calling thread is making or destroying the lock at ADDRESS. */
void rust_mutexes_note_lifetime(uintptr_t address);

/* Whether ADDRESS, the outermost lock that SELF holds, is the one that libtest holds around each
 * test. It is new for each, and so keeps nothing apart. */
bool rust_mutexes_is_libtests(struct thread *self, uintptr_t address);

/* Record which static LOCK belongs to, if any. Its lifetime is known. */
void rust_mutexes_record_static(struct thread *self, const struct held_lock *lock);

#endif
