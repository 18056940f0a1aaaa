/*
 * Tell envrace what it cannot see for itself. For C and C++; there is nothing to link.
 *
 * Without the preloaded library, each call is one test of a pointer. Define ENVRACE_DISABLE to
 * remove even that. No call changes errno.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef ENVRACE_H
#define ENVRACE_H

#if defined(__GNUC__) && (defined(__linux__) || defined(__APPLE__)) && !defined(ENVRACE_DISABLE)

#include <dlfcn.h>
#include <string.h>

static struct {
    void (*party)(const char *name);
    void (*lock)(const void *lock, const char *name, int shared);
    void (*unlock)(const void *lock);
    void (*ignore)(int delta);
} envrace_hooks_;

/*
 * The hooks are looked up, not declared weak, because linkers settle a missing weak symbol for
 * good in an executable that is not position-independent.
 */
#ifdef __APPLE__
#define ENVRACE_FIND_(symbol) dlsym(RTLD_DEFAULT, symbol)
#define ENVRACE_CLEAR_ERROR_() dlerror()
#else
/* Weak, so that static programs link, and old C libraries need no -ldl. */
static __typeof__(dlsym) envrace_dlsym_ __attribute__((__weakref__("dlsym")));
static __typeof__(dlerror) envrace_dlerror_ __attribute__((__weakref__("dlerror")));
#define ENVRACE_FIND_(symbol) (envrace_dlsym_ ? envrace_dlsym_(NULL, symbol) : NULL)
#define ENVRACE_CLEAR_ERROR_() (envrace_dlerror_ ? envrace_dlerror_() : NULL)
#endif

static inline int envrace_bind_(void *hook, const char *symbol)
{
    void *address = ENVRACE_FIND_(symbol);

    memcpy(hook, &address, sizeof address);
    return address != NULL;
}

/* The lowest priority open to programs, so that their own constructors can use the calls below. */
__attribute__((__constructor__(101))) static void envrace_start_(void)
{
    if (!envrace_bind_(&envrace_hooks_.party, "envrace_hook_party") ||
        !envrace_bind_(&envrace_hooks_.lock, "envrace_hook_lock") ||
        !envrace_bind_(&envrace_hooks_.unlock, "envrace_hook_unlock") ||
        !envrace_bind_(&envrace_hooks_.ignore, "envrace_hook_ignore"))
        (void)ENVRACE_CLEAR_ERROR_();
}

#define ENVRACE_CALL_(hook, arguments)                                                             \
    (envrace_hooks_.hook ? envrace_hooks_.hook arguments : (void)0)

#else
#include <stddef.h>
#define ENVRACE_CALL_(hook, arguments) ((void)0)
#endif

/*
 * The calling thread, with the threads that it starts, is the test NAME until envrace_party_end().
 * Any two tests count as concurrent, even if they ran one after the other.
 */
static inline void envrace_party_begin(const char *name)
{
    (void)name;
    ENVRACE_CALL_(party, (name));
}

static inline void envrace_party_end(void)
{
    ENVRACE_CALL_(party, (NULL));
}

/* The calling thread has just taken the lock at address LOCK, which reports call NAME. */
static inline void envrace_lock_acquired(const void *lock, const char *name)
{
    (void)lock, (void)name;
    ENVRACE_CALL_(lock, (lock, name, 0));
}

/* The same for a read lock, which other readers may hold too. */
static inline void envrace_lock_acquired_shared(const void *lock, const char *name)
{
    (void)lock, (void)name;
    ENVRACE_CALL_(lock, (lock, name, 1));
}

/* The calling thread is about to release LOCK. */
static inline void envrace_lock_releasing(const void *lock)
{
    (void)lock;
    ENVRACE_CALL_(unlock, (lock));
}

/* Leave out the calling thread's accesses until the matching end. Scopes may nest. */
static inline void envrace_ignore_begin(void)
{
    ENVRACE_CALL_(ignore, (1));
}

static inline void envrace_ignore_end(void)
{
    ENVRACE_CALL_(ignore, (-1));
}

#endif
