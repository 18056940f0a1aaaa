/* What differs between the CPUs that Linux runs the library on. */
#ifndef ENVRACE_RUNTIME_PLATFORM_CPU_H
#define ENVRACE_RUNTIME_PLATFORM_CPU_H

#include <stdint.h>

#if defined(__x86_64__)

#define CPU_KIND CPU_X86_64
#define CPU_VDSO_CLOCK "__vdso_clock_gettime"
#define CPU_SIGNAL_RETURNS "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"
#define CPU_SIGNAL_RETURN_SIZE 9
enum {
    CPU_DWARF_FP = 6,
    CPU_DWARF_SP = 7
};

static inline long cpu_system_call(long number, const long arguments[6])
{
    register long r10 __asm__("r10") = arguments[3];
    register long r8 __asm__("r8") = arguments[4];
    register long r9 __asm__("r9") = arguments[5];

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
                       "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#elif defined(__aarch64__)

#define CPU_KIND CPU_AARCH64
#define CPU_VDSO_CLOCK "__kernel_clock_gettime"
#define CPU_SIGNAL_RETURNS "\x68\x11\x80\xd2\x01\x00\x00\xd4"
#define CPU_SIGNAL_RETURN_SIZE 8
enum {
    CPU_DWARF_FP = 29,
    CPU_DWARF_SP = 31
};

static inline long cpu_system_call(long number, const long arguments[6])
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = arguments[0];
    register long x1 __asm__("x1") = arguments[1];
    register long x2 __asm__("x2") = arguments[2];
    register long x3 __asm__("x3") = arguments[3];
    register long x4 __asm__("x4") = arguments[4];
    register long x5 __asm__("x5") = arguments[5];

    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

#elif defined(__i386__)

#define CPU_KIND CPU_I386
#define CPU_VDSO_CLOCK "__vdso_clock_gettime"
#define CPU_SIGNAL_RETURNS "\xb8\xad\x00\x00\x00\xcd\x80", "\x58\xb8\x77\x00\x00\x00\xcd"
#define CPU_SIGNAL_RETURN_SIZE 7
enum {
    CPU_DWARF_FP = 5,
    CPU_DWARF_SP = 4
};

/* The sixth argument goes in the frame pointer, which no constraint can name. */
static inline long cpu_system_call(long number, const long arguments[6])
{
    const long *first_then_sixth = arguments;

    __asm__ volatile("push %%ebp; mov 20(%%ebx), %%ebp; mov (%%ebx), %%ebx; int $0x80; pop %%ebp"
                     : "+a"(number), "+b"(first_then_sixth)
                     : "c"(arguments[1]), "d"(arguments[2]), "S"(arguments[3]), "D"(arguments[4])
                     : "memory");
    return number;
}

#else
#error "envrace supports x86-64, aarch64 and i386"
#endif

/* A saved return address, without the signature that pointer authentication adds. */
static inline uintptr_t cpu_plain_address(uintptr_t saved)
{
#ifdef __aarch64__
    register uintptr_t link __asm__("x30") = saved;

    __asm__("hint 7" : "+r"(link)); /* xpaclri; does nothing on older CPUs */
    return link;
#else
    return saved;
#endif
}

#endif
