/* The macros and inline functions of platform.h, for macOS. */
#ifndef ENVRACE_RUNTIME_PLATFORM_TARGET_H
#define ENVRACE_RUNTIME_PLATFORM_TARGET_H

#include <crt_externs.h>
#include <pthread.h>
#include <stdint.h>

#define PRELOAD_VARIABLE "DYLD_INSERT_LIBRARIES"

/* libSystem calls getenv while it is setting itself up, when little of it can be used. */
#define PLATFORM_STARTS_EARLY false

#define EXPORT __attribute__((visibility("default")))

typedef void (*platform_function)(void);

struct interposition {
    platform_function replacement;
    platform_function original;
};

#define INTERPOSE(type, name, ...)                                                                 \
    __attribute__((noinline)) static type interposed_##name(__VA_ARGS__);                          \
    __attribute__((used, section("__DATA,__interpose"))) static const struct interposition         \
        interposition_of_##name = {(platform_function)interposed_##name, (platform_function)name}; \
    static type interposed_##name(__VA_ARGS__)

/* dyld leaves the interposing image's own calls alone. */
#define NEXT(name) (name)

/* For a function that libSystem lacks, and that a program can have only from elsewhere. */
#define NEXT_OF_TYPE(type, name) ((type)platform_find_symbol(name, NULL))

/* Apple's ABIs keep the saved frame pointer and return address at the very top of a frame. */
#define CALLER                                                                                     \
    ((struct caller){.pc = (uintptr_t)__builtin_return_address(0),                                 \
                     .sp = (uintptr_t)__builtin_frame_address(0) + 2 * sizeof(uintptr_t),          \
                     .fp = *(const volatile uintptr_t *)__builtin_frame_address(0)})

/* A key, because a thread's first use of _Thread_local allocates. 0 until it exists. */
extern pthread_key_t platform_self_key;

static inline void *platform_self(void)
{
    return platform_self_key ? pthread_getspecific(platform_self_key) : NULL;
}

/* The first call comes while the process has one thread. */
void platform_set_self(void *self);

static inline char ***platform_environ(void)
{
    return _NSGetEnviron();
}

#endif
