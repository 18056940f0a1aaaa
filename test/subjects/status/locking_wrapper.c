/* A preload that puts getenv and the writes under one lock, or with a macro only seems to. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

#ifdef DROPS_EARLY
#define UNDER(take, call) (take(&lock), pthread_rwlock_unlock(&lock), result = (call))
#else
#define UNDER(take, call) (take(&lock), result = (call), pthread_rwlock_unlock(&lock))
#endif

#ifdef WRITES_SHARED
#define lock_for_writing pthread_rwlock_rdlock
#else
#define lock_for_writing pthread_rwlock_wrlock
#endif

char *getenv(const char *name)
{
    char *(*next)(const char *), *result;
    *(void **)&next = dlsym(RTLD_NEXT, "getenv");
    UNDER(pthread_rwlock_rdlock, next(name));
    return result;
}

int setenv(const char *name, const char *value, int overwrite)
{
    int (*next)(const char *, const char *, int), result;
    *(void **)&next = dlsym(RTLD_NEXT, "setenv");
    UNDER(lock_for_writing, next(name, value, overwrite));
    return result;
}

#ifndef FORGETS_UNSETENV
int unsetenv(const char *name)
{
    int (*next)(const char *), result;
    *(void **)&next = dlsym(RTLD_NEXT, "unsetenv");
    UNDER(lock_for_writing, next(name));
    return result;
}
#endif
