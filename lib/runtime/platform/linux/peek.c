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
    STAGED_BYTES = 1536,
    PRIVATE_FUTEX_CMP_REQUEUE = 132 /* from <linux/futex.h>, which a musl toolchain may lack */
};

/* The way only ever moves down this list. */
enum way {
    WAY_UNCHOSEN,
    WAY_DEBUGGER, /* there is no filter, but perhaps the sandbox's */
    WAY_FILE,     /* an inherited filter has let the loader open and read files */
    WAY_PROBE     /* futex alone; memory that is unmapped between probe and copy still faults */
};

static _Atomic int way;
static bool is_in_sandbox;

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

bool peek_expects_filter(void)
{
    return way == WAY_PROBE;
}

void platform_note_sandbox(void)
{
    is_in_sandbox = true;
}

static long open_own(const char *path)
{
    return KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

/* In small pieces, since the caller's stack may be small. */
static bool has_no_foreign_filter(void)
{
    const char *wanted = is_in_sandbox ? "\nSeccomp_filters:\t1\n" : "\nSeccomp:\t0";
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

bool platform_is_readable(uintptr_t address)
{
    return is_readable(address, 1);
}

/* The bytes copied, or -1 if the kernel refuses, as qemu-user does. */
static long copy_ranges(void *to, size_t size, const struct iovec *ranges, unsigned count)
{
    /* By thread, since the process ID stops working once the main thread has exited. */
    long thread = KERNEL(gettid);
    struct iovec local = {to, size};
    long copied = KERNEL(process_vm_readv, thread, &local, 1, ranges, count, 0);
    return copied >= 0 ? copied : copied == -EFAULT ? 0 : -1;
}

/* Widen RANGE to hold a piece too, if both lie in one page and that takes at most SPARE bytes. */
static bool widen(struct iovec *range, uintptr_t piece, size_t size, size_t *spare)
{
    uintptr_t low = (uintptr_t)range->iov_base, high = low + range->iov_len;
    low = piece < low ? piece : low;
    high = piece + size > high ? piece + size : high;
    size_t growth = high - low - range->iov_len;
    if (low / SMALLEST_PAGE != (high - 1) / SMALLEST_PAGE || growth > *spare + size)
        return false;
    *spare = *spare + size - growth;
    *range = (struct iovec){(void *)low, high - low};
    return true;
}

/* The kernel pins a page for each range, which costs more than copying what lies between two. */
__attribute__((noinline)) static long copy_neighbours(char *to, const uintptr_t *from,
                                                      unsigned count, size_t size)
{
    char staged[STAGED_BYTES];
    struct iovec ranges[PLATFORM_MOST_PEEKS];
    unsigned range_of[PLATFORM_MOST_PEEKS], range_count = 0;
    size_t spare = sizeof staged - count * size, starts[PLATFORM_MOST_PEEKS + 1] = {0};

    for (unsigned i = 0; i < count; i++) {
        unsigned range = 0;
        while (range < range_count && !widen(&ranges[range], from[i], size, &spare))
            range++;
        if (range == range_count)
            ranges[range_count++] = (struct iovec){(void *)from[i], size};
        range_of[i] = range;
    }
    for (unsigned range = 0; range < range_count; range++)
        starts[range + 1] = starts[range] + ranges[range].iov_len;

    long copied = copy_ranges(staged, starts[range_count], ranges, range_count), done = 0;
    for (; done < (long)count && copied >= (long)starts[range_of[done] + 1]; done++, to += size) {
        unsigned range = range_of[done];
        memcpy(to, staged + starts[range] + (from[done] - (uintptr_t)ranges[range].iov_base), size);
    }
    return copied < 0 ? -1 : done;
}

/* The number of pieces, or -1 if the kernel refuses. */
static long copy_as_debugger(char *to, const uintptr_t *from, unsigned count, size_t size)
{
    if (count > 1 && count * size <= STAGED_BYTES)
        return copy_neighbours(to, from, count, size);
    for (unsigned i = 0; i < count; i++, to += size) {
        long copied = copy_ranges(to, size, &(struct iovec){(void *)from[i], size}, 1);
        if (copied != (long)size)
            return copied < 0 ? -1 : (long)i;
    }
    return count;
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
        retreat_to(has_no_foreign_filter() ? WAY_DEBUGGER : WAY_FILE);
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
