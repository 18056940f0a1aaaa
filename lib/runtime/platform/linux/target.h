/* The macros and inline functions of platform.h, for Linux. */
#ifndef ENVRACE_RUNTIME_PLATFORM_TARGET_H
#define ENVRACE_RUNTIME_PLATFORM_TARGET_H

#include <stdatomic.h>
#include <stdint.h>

#define PRELOAD_VARIABLE "LD_PRELOAD"

#define PLATFORM_STARTS_EARLY true

#define EXPORT __attribute__((visibility("default")))

/* The hook has a C name of its own, so that the nonnull and nothrow attributes in libc's headers
 * do not apply to its body. */
#define INTERPOSE(type, name, ...)                                                                 \
    EXPORT __attribute__((noinline)) type interposed_##name(__VA_ARGS__) __asm__(#name);           \
    type interposed_##name(__VA_ARGS__)

typedef void (*platform_function)(void);

/* Find NAME behind this library and store it in SLOT. If there is none, the result fails with
 * ENOSYS. */
__attribute__((cold)) platform_function platform_resolve_next(_Atomic platform_function *slot,
                                                              const char *name);

#define NEXT(name) NEXT_OF_TYPE(__typeof__(&(name)), #name)

/* In a hook on a function that this libc's headers may not declare. */
#define NEXT_UNDECLARED(name) NEXT_OF_TYPE(__typeof__(&interposed_##name), #name)

#define NEXT_OF_TYPE(type, name)                                                                   \
    (__extension__({                                                                               \
        static _Atomic platform_function next_slot;                                                \
        platform_function next_found = atomic_load_explicit(&next_slot, memory_order_relaxed);     \
        (type)(next_found ? next_found : platform_resolve_next(&next_slot, name));                 \
    }))

/* On ARM, clang's __builtin_dwarf_cfa() is the frame pointer. */
#if defined(__clang__) && defined(__aarch64__)
#define CALLER_STACK_POINTER __builtin_sponentry()
#else
#define CALLER_STACK_POINTER __builtin_dwarf_cfa()
#endif

#define CALLER                                                                                     \
    ((struct caller){.pc = (uintptr_t)__builtin_return_address(0),                                 \
                     .sp = (uintptr_t)CALLER_STACK_POINTER,                                        \
                     .fp = *(const volatile uintptr_t *)__builtin_frame_address(0)})

/* The other TLS models may call malloc on a thread's first use. */
extern _Thread_local void *platform_thread_pointer
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

static inline void *platform_self(void)
{
    return platform_thread_pointer;
}

static inline void platform_set_self(void *self)
{
    platform_thread_pointer = self;
}

extern char **platform_libc_environ __asm__("environ");

static inline char ***platform_environ(void)
{
    return &platform_libc_environ;
}

#endif
