/* A stand-in for libSystem on top of arm64 glibc: Darwin's structures and constants, no more. */
#ifndef ENVRACE_TEST_MACOS_LIBSYSTEM_H
#define ENVRACE_TEST_MACOS_LIBSYSTEM_H

#include "image.h"

struct stand_in {
    const char *name;
    void *address;
};

#define PROVIDE(name, address)                                                                     \
    __attribute__((used, section("stand_ins"))) static const struct stand_in entry_##name = {      \
        #name, (void *)(address)}

/* For a function that is the same on both systems. */
#define AS_IN_GLIBC(name) PROVIDE(name, name)

#define STAND_IN(type, name, ...)                                                                  \
    static type darwin_##name(__VA_ARGS__);                                                        \
    PROVIDE(name, darwin_##name);                                                                  \
    static type darwin_##name(__VA_ARGS__)

/* Apple passes variable arguments on the stack. This uses up the registers after two fixed ones. */
#define ON_THE_STACK                                                                               \
    long x2 __attribute__((unused)), long x3 __attribute__((unused)),                              \
        long x4 __attribute__((unused)), long x5 __attribute__((unused)),                          \
        long x6 __attribute__((unused)), long x7 __attribute__((unused))

enum {
    DARWIN_PAGE = 16384
};

/* Darwin's number for one of Linux's errors. */
int darwin_error(int error);

/* RESULT, with errno made Darwin's if it is negative. */
long darwin_result(long result);

/* What a call of NAME from another image reaches: the hook on it, if there is one. */
void *libsystem_import(const char *name);

/* Ends the process, for a use of FUNCTION that is not modelled. */
_Noreturn void libsystem_lacks(const char *function);

/* Give PROGRAM its thread-locals, and set up the main thread, whose stack lies under STACK_TOP. */
void libsystem_start_threads(const struct image *program, void *stack_top);

#endif
