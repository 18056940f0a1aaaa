/*
 * The environment as Apple's libc keeps it: readers take its lock too, and an entry that it has
 * allocated is overwritten in place, moved when it grows, and freed when it is removed.
 */
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "libsystem.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *allocated; /* a tree of pointers */

static int by_address(const void *left, const void *right)
{
    return (left > right) - (left < right);
}

/* Whether MEMORY was allocated here. It then no longer counts as that. */
static bool disown(void *memory)
{
    return memory && tdelete(memory, &allocated, by_address) != NULL;
}

static void *own(void *memory)
{
    tsearch(memory, &allocated, by_address);
    return memory;
}

/* The entry of the name that TEXT begins with, or else the NULL at the end. */
static char **find(const char *text)
{
    size_t length = strcspn(text, "=");
    char **entry = environ;
    while (*entry && (strncmp(*entry, text, length) != 0 || (*entry)[length] != '='))
        entry++;
    return entry;
}

static char **find_or_add(const char *text)
{
    size_t index = (size_t)(find(text) - environ), size = (index + 2) * sizeof *environ;
    if (!environ[index]) {
        environ = own(disown(environ) ? realloc(environ, size)
                                      : memcpy(malloc(size), environ, size - sizeof *environ));
        environ[index + 1] = NULL;
    }
    return &environ[index];
}

static int set(const char *name, const char *value, bool replaces)
{
    char **entry = find_or_add(name), *old = *entry;
    size_t size = strlen(name) + strlen(value) + 2;
    if (old && !replaces)
        return 0;
    char *text = !disown(old) ? malloc(size) : size > strlen(old) + 1 ? realloc(old, size) : old;
    snprintf(text, size, "%s=%s", name, value);
    *entry = own(text);
    return 0;
}

static int put(char *text)
{
    char **entry = find_or_add(text);
    if (disown(*entry))
        free(*entry);
    *entry = text;
    return 0;
}

static int unset(const char *name)
{
    char **entry = find(name);
    if (disown(*entry))
        free(*entry);
    for (; *entry; entry++)
        entry[0] = entry[1];
    return 0;
}

#define LOCKED(type, name, call, ...)                                                              \
    STAND_IN(type, name, __VA_ARGS__)                                                              \
    {                                                                                              \
        pthread_mutex_lock(&lock);                                                                 \
        type result = call;                                                                        \
        pthread_mutex_unlock(&lock);                                                               \
        return result;                                                                             \
    }

LOCKED(char *, getenv, getenv(name), const char *name)
LOCKED(int, setenv, set(name, value, replaces), const char *name, const char *value, int replaces)
LOCKED(int, unsetenv, unset(name), const char *name)
LOCKED(int, putenv, put(entry), char *entry)
LOCKED(struct tm *, localtime_r, localtime_r(moment, date), const time_t *moment, struct tm *date)
LOCKED(struct tm *, localtime, localtime(moment), const time_t *moment)
LOCKED(time_t, mktime, mktime(date), struct tm *date)

STAND_IN(char ***, _NSGetEnviron, void)
{
    return &environ;
}
