/* Each host prints what it observes, which must not depend on whether the library is loaded. */
#ifndef HOST_H
#define HOST_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(condition)                                                                            \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(9)))

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS declares none */

/* The tests set HOST_VALUE to "here". */
static inline bool reads_right(void)
{
    const char *value = getenv("HOST_VALUE");
    return value && strcmp(value, "here") == 0;
}

static inline const char *shown(const char *text)
{
    return text ? text : "(unset)";
}

static inline pthread_t start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

static inline void *finish(pthread_t thread)
{
    void *result;
    MUST(pthread_join(thread, &result) == 0);
    return result;
}

static inline int status_of(pid_t child)
{
    int status;
    MUST(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

#endif
