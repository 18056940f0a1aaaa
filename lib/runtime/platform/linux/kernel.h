/* System calls that pass no interposer, leave errno alone and are no cancellation points. */
#ifndef ENVRACE_RUNTIME_PLATFORM_KERNEL_H
#define ENVRACE_RUNTIME_PLATFORM_KERNEL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "runtime/platform/linux/cpu.h"

/* KERNEL(name, up to six arguments): the call's result, or minus the error number. */
#define KERNEL(...) KERNEL_PADDED(SYS_##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(number, a, b, c, d, e, f, ...)                                               \
    cpu_system_call(                                                                               \
        number, (const long[6]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)})

/* The kernel's struct timespec, whatever libc's time_t is. */
struct kernel_time {
    long seconds;
    long nanoseconds;
};

struct file_facts {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    uint64_t links;
    uint64_t mtime;   /* nanoseconds */
    bool is_terminal; /* a character device other than /dev/null and its like */
};

/* For the file at PATH, or, if PATH is "", the one open at FD. */
bool kernel_file_facts(int fd, const char *path, struct file_facts *facts);

enum {
    THREAD_STATUS_BYTES = 128
};

/* The first fields of /proc's "stat" for thread ID, from its state on, read into TEXT; or NULL. */
const char *kernel_thread_status(uint32_t id, char text[THREAD_STATUS_BYTES]);

/* An entry of the auxiliary vector, or 0. */
uintptr_t kernel_auxiliary(unsigned long type);

#endif
