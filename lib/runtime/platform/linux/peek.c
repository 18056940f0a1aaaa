/*
 * Reading memory that may not be there. process_vm_readv is the cheapest safe way, but it is a
 * debugger's call, on which a seccomp filter may kill; and no filter says beforehand what it does.
 */
#include "runtime/platform/linux/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>

#include "runtime/platform/linux/kernel.h"
#include "runtime/platform/platform.h"

enum {
    SMALLEST_PAGE = 4096,
    PRIVATE_FUTEX_CMP_REQUEUE = 132 /* from <linux/futex.h>, which a musl toolchain may lack */
};

/* The way only ever moves down this list. */
enum way {
    WAY_UNCHOSEN,
    WAY_DEBUGGER, /* there is no filter */
    WAY_FILE,     /* an inherited filter has let the loader open and read files */
    WAY_PROBE     /* futex alone; memory that is unmapped between probe and copy still faults */
};

static _Atomic int way;

static void retreat_to(enum way next)
{
    int now = atomic_load(&way);

    while (now < (int)next && !atomic_compare_exchange_weak(&way, &now, next))
        continue;
}

void peek_expect_filter(void)
{
    retreat_to(WAY_PROBE);
}

static long open_own(const char *path)
{
    return KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

/* In small pieces, since the caller's stack may be small. */
static bool has_no_filter(void)
{
    static const char wanted[] = "\nSeccomp:\t0";
    char text[256] = {0};
    size_t matched = 0;
    long size, fd = open_own("/proc/thread-self/status");

    if (fd < 0)
        return false;
    while (wanted[matched] && (size = KERNEL(read, fd, text, sizeof text)) > 0) {
        for (long i = 0; i < size && wanted[matched]; i++)
            matched = text[i] == wanted[matched] ? matched + 1 : text[i] == wanted[0];
    }
    KERNEL(close, fd);
    return !wanted[matched];
}

/* A requeue of no waiters reads the word and does nothing else. */
static bool is_readable(uintptr_t from, size_t size)
{
    for (uintptr_t page = from / SMALLEST_PAGE; page <= (from + size - 1) / SMALLEST_PAGE; page++) {
        uint32_t unused = 0;
        long result =
            KERNEL(futex, page * SMALLEST_PAGE, PRIVATE_FUTEX_CMP_REQUEUE, 0, 0, &unused, 0);
        if (result != 0 && result != -EAGAIN)
            return false;
    }
    return true;
}

/* -1 if the kernel refuses, as qemu-user does. */
static long copy_as_debugger(void *to, const uintptr_t *from, unsigned count, size_t size)
{
    struct iovec remote[PLATFORM_MOST_PEEKS], local = {to, count * size};

    for (unsigned i = 0; i < count; i++)
        remote[i] = (struct iovec){(void *)from[i], size};
    /* By thread, since the process ID stops working once the main thread has exited. */
    long thread = KERNEL(gettid);
    long copied = KERNEL(process_vm_readv, thread, &local, 1, remote, count, 0);
    return copied >= 0 ? copied / (long)size : copied == -EFAULT ? 0 : -1;
}

/* The file shows even protected pages, so it needs the probe too. */
static unsigned probe_and_copy(char *to, const uintptr_t *from, unsigned count, size_t size)
{
    long fd = way == WAY_FILE ? open_own("/proc/thread-self/mem") : -1;
    unsigned done = 0;

    for (; done < count && is_readable(from[done], size); done++, to += size) {
        if (fd < 0)
            memcpy(to, (const void *)from[done], size);
        else if (KERNEL(pread64, fd, to, size, from[done], 0) != (long)size)
            break;
    }
    if (fd >= 0)
        KERNEL(close, fd);
    return done;
}

unsigned platform_peek_pieces(void *to, const uintptr_t *from, unsigned count, size_t size)
{
    unsigned wanted = 0;

    while (wanted < count && from[wanted] >= SMALLEST_PAGE && from[wanted] + size > from[wanted])
        wanted++;
    if (!wanted)
        return 0;
    if (way == WAY_UNCHOSEN)
        retreat_to(has_no_filter() ? WAY_DEBUGGER : WAY_FILE);
    if (way == WAY_DEBUGGER) {
        long copied = copy_as_debugger(to, from, wanted, size);
        if (copied >= 0)
            return (unsigned)copied;
        retreat_to(WAY_PROBE);
    }
    return probe_and_copy(to, from, wanted, size);
}

bool platform_peek(void *to, uintptr_t from, size_t size)
{
    return size == 0 || platform_peek_pieces(to, &from, 1, size);
}
