/* Another preload: it makes up one variable, refuses another, and reads from inside malloc. */
#include "host.h"

#include <dlfcn.h>

void *__libc_malloc(size_t size); /* NOLINT(bugprone-reserved-identifier) */

char *getenv(const char *name)
{
    static char made_up[] = "made up";
    static char *(*next)(const char *);

    if (strcmp(name, "HOST_MADE_UP") == 0)
        return made_up;
    if (!next)
        *(void **)&next = dlsym(RTLD_NEXT, "getenv");
    return next(name);
}

int setenv(const char *name, const char *value, int overwrite)
{
    int (*next)(const char *, const char *, int);

    if (strcmp(name, "HOST_REFUSED") == 0) {
        errno = EPERM;
        return -1;
    }
    *(void **)&next = dlsym(RTLD_NEXT, "setenv");
    return next(name, value, overwrite);
}

void *malloc(size_t size)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    (void)secure_getenv("HOST_MALLOC_OPTIONS");
    pthread_mutex_lock(&mutex);
    void *memory = __libc_malloc(size);
    pthread_mutex_unlock(&mutex);
    return memory;
}
