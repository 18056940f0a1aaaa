/*
 * Reaches one getenv by many paths, often twice running, and often by another path that ends at
 * the same stack pointer. Prints each name with the stack that libc's backtrace() finds afresh.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAME static __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory") /* also stops tail calls */

enum {
    THREADS = 4,
    ROUNDS = 400,
    MAX_STEPS = 4,
    ROOM = 4096,
    MAX_FRAMES = 64
};

/* Two bits of PATH choose each step. The allocas of a whole path add up to ROOM. */
static void go(unsigned path, unsigned steps, size_t room);

FRAME void arrive(void)
{
    static unsigned count;
    char name[32];
    void *frames[MAX_FRAMES];
    snprintf(name, sizeof name, "WANDER_%u", count++);
    KEEP(getenv(name));
    int depth = backtrace(frames, MAX_FRAMES);
    printf("%s", name);
    for (int i = 1; i < depth; i++) {
        Dl_info module;
        if (!dladdr(frames[i], &module) || !strstr(module.dli_fname, "libenvrace"))
            printf(" %lx", (unsigned long)(uintptr_t)frames[i]);
    }
    printf("\n");
}

FRAME void left(unsigned path, unsigned steps, size_t room)
{
    go(path, steps, room);
    KEEP(1);
}

FRAME void right(unsigned path, unsigned steps, size_t room)
{
    go(path, steps, room);
    KEEP(2);
}

/* The space is left as it is, so it still holds the return addresses of earlier paths. */
FRAME void grow(unsigned path, unsigned steps, size_t room, size_t share)
{
    char *space = alloca(share + 1);
    KEEP(space);
    if (steps)
        go(path, steps - 1, room - share);
    else
        arrive();
    KEEP(space);
}

FRAME void go(unsigned path, unsigned steps, size_t room)
{
    if (!steps)
        grow(0, 0, room, room);
    else if (path % 4 == 0)
        left(path / 4, steps - 1, room);
    else if (path % 4 == 1)
        right(path / 4, steps - 1, room);
    else if (path % 4 == 2)
        grow(path / 4, steps, room, ROOM / 16);
    else
        grow(path / 4, steps, room, ROOM / 4);
    KEEP(path);
}

static void *wander(void *seed)
{
    unsigned path = 0, steps = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (rand_r(seed) % 2)
            path ^= 1U << rand_r(seed) % (2 * MAX_STEPS);
        if (rand_r(seed) % 16 == 0)
            steps = (unsigned)rand_r(seed) % (MAX_STEPS + 1);
        go(path, steps, ROOM);
    }
    return NULL;
}

/* One thread after another, so that each inherits the stack, and the cache, of the last. */
int main(void)
{
    unsigned seed = 1;
    wander(&seed);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, wander, &seed) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    return 0;
}
