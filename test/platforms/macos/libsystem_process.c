/* errno, memory, time and the rest of the process. */
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "libsystem.h"

/* ---- errno is glibc's own. The first 34 errors have the same numbers, but for EAGAIN. ---- */

PROVIDE(__error, __errno_location);

int darwin_error(int error)
{
    static const int numbers[][2] = {{EAGAIN, 35},       {EDEADLK, 11}, {ETIMEDOUT, 60},
                                     {ECONNREFUSED, 61}, {ELOOP, 62},   {ENAMETOOLONG, 63},
                                     {ENOTEMPTY, 66},    {ENOSYS, 78},  {EOPNOTSUPP, 102}};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        if (numbers[i][0] == error)
            return numbers[i][1];
    }
    return error;
}

long darwin_result(long result)
{
    if (result < 0)
        errno = darwin_error(errno);
    return result;
}

int posix_strerror_r(int error, char *text, size_t size) __asm__("__xpg_strerror_r");
PROVIDE(strerror_r, posix_strerror_r);

/* ---- Memory ---- */

AS_IN_GLIBC(calloc);
AS_IN_GLIBC(fmod);
AS_IN_GLIBC(free);
AS_IN_GLIBC(malloc);
AS_IN_GLIBC(memchr);
AS_IN_GLIBC(memcmp);
AS_IN_GLIBC(memcpy);
AS_IN_GLIBC(memmove);
AS_IN_GLIBC(memset);
AS_IN_GLIBC(posix_memalign);
AS_IN_GLIBC(pow);
AS_IN_GLIBC(realloc);
AS_IN_GLIBC(strlen);
PROVIDE(bzero, explicit_bzero);

STAND_IN(void *, __memcpy_chk, void *to, const void *from, size_t size, size_t room)
{
    if (size > room)
        abort();
    return memcpy(to, from, size);
}

STAND_IN(void, memset_pattern16, char *to, const char *pattern, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = pattern[i % 16];
}

static const unsigned own_task = 1;
PROVIDE(mach_task_self_, &own_task);

/* qemu has no process_vm_readv, but it checks a buffer before it looks at the descriptor. */
STAND_IN(int, vm_read_overwrite, unsigned task, const void *from, size_t size, void *to,
         size_t *copied)
{
    int saved_errno = errno;
    bool readable = task == own_task && write(-1, from, size) < 0 && errno == EBADF;
    errno = saved_errno;
    if (!readable)
        return 1;
    memcpy(to, from, *copied = size);
    return 0;
}

/* ---- Time ---- */

AS_IN_GLIBC(nanosleep);
AS_IN_GLIBC(time);
AS_IN_GLIBC(gettimeofday);

STAND_IN(int, clock_gettime, int clock, struct timespec *now)
{
    return clock_gettime(clock == 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC, now);
}

STAND_IN(uint64_t, clock_gettime_nsec_np, int clock)
{
    struct timespec now;
    darwin_clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* ---- The process ---- */

int add_exit_handler(void (*handler)(void *), void *value, void *library) __asm__("__cxa_atexit");
PROVIDE(__cxa_atexit, add_exit_handler);

AS_IN_GLIBC(_exit);
AS_IN_GLIBC(abort);
AS_IN_GLIBC(exit);
AS_IN_GLIBC(getentropy);
AS_IN_GLIBC(geteuid);
AS_IN_GLIBC(getpid);
AS_IN_GLIBC(getppid);
AS_IN_GLIBC(getrlimit);
AS_IN_GLIBC(getuid);
AS_IN_GLIBC(kill);
AS_IN_GLIBC(signal);
PROVIDE(CCRandomGenerateBytes, getentropy);

STAND_IN(int, issetugid, void)
{
    return 0;
}

STAND_IN(long, sysconf, int name)
{
    enum {
        PAGE_SIZE = 29,
        CPUS_ONLINE = 58
    };
    return name == PAGE_SIZE     ? DARWIN_PAGE
           : name == CPUS_ONLINE ? sysconf(_SC_NPROCESSORS_ONLN)
                                 : -1;
}

/* Asked only for the user's folder for temporary files. */
STAND_IN(size_t, confstr, int name, char *text, size_t size)
{
    static const char folder[] = "/tmp/";
    (void)name;
    if (size >= sizeof folder)
        memcpy(text, folder, sizeof folder);
    return sizeof folder;
}

/* Rust sets a handler for stack overflows up, taking a lock in each thread. It is never called. */
STAND_IN(int, sigaction, int number, const void *action, void (**old)(int))
{
    (void)number;
    (void)action;
    if (old)
        *old = SIG_DFL;
    return 0;
}

/* With no handlers, there is nothing to hold back. */
STAND_IN(int, pthread_sigmask, void)
{
    return 0;
}

struct darwin_signal_stack {
    void *start;
    size_t size;
    int flags;
};

STAND_IN(int, sigaltstack, const void *stack, struct darwin_signal_stack *old)
{
    enum {
        DISABLED = 4
    };
    (void)stack;
    if (old)
        *old = (struct darwin_signal_stack){.flags = DISABLED};
    return 0;
}
