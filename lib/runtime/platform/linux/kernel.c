/* Memory, files and threads, straight from the kernel. */
#include "runtime/platform/linux/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "runtime/platform/platform.h"

enum {
    NANOSECONDS_PER_SECOND = 1000000000,
    HIGHEST_ERROR = 4095,
    PROC_PATH_SIZE = 64,
    THREAD_NAME_LIMIT = 15,
    MINOR_BITS = 8,
    MEMORY_DEVICES = 1, /* the major number of /dev/null */
};

/* From <linux/futex.h>, which a musl toolchain may lack. */
enum {
    PRIVATE_FUTEX_WAIT = 128,
    PRIVATE_FUTEX_WAKE = 129
};

_Thread_local void *platform_thread_pointer __attribute__((tls_model("initial-exec")));

uintptr_t kernel_auxiliary(unsigned long type)
{
    int saved_errno = errno;
    uintptr_t value = getauxval(type);

    errno = saved_errno;
    return value;
}

/* ---- Memory ---- */

static void *map(size_t size, int protection, int flags, long fd)
{
#ifdef SYS_mmap2
    long address = KERNEL(mmap2, NULL, size, protection, flags, fd, 0);
#else
    long address = KERNEL(mmap, NULL, size, protection, flags, fd, 0);
#endif
    return address < 0 && address >= -HIGHEST_ERROR ? NULL : (void *)address;
}

void *platform_map(size_t size)
{
    return map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

void *platform_map_shared(size_t size)
{
    return map(size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

void platform_unmap(void *memory, size_t size)
{
    KERNEL(munmap, memory, size);
}

/* ---- Files ---- */

bool kernel_file_facts(int fd, const char *path, struct file_facts *facts)
{
#ifdef SYS_fstatat64
    struct stat64 status = {0};
    long result = KERNEL(fstatat64, fd, path, &status, AT_EMPTY_PATH);
#else
    struct stat status = {0};
    long result = KERNEL(newfstatat, fd, path, &status, AT_EMPTY_PATH);
#endif
    *facts = (struct file_facts){
        .device = status.st_dev,
        .inode = status.st_ino,
        .size = (uint64_t)status.st_size,
        .links = status.st_nlink,
        .is_terminal = S_ISCHR(status.st_mode) && status.st_rdev >> MINOR_BITS != MEMORY_DEVICES,
        .mtime = (uint64_t)status.st_mtim.tv_sec * NANOSECONDS_PER_SECOND +
                 (uint64_t)status.st_mtim.tv_nsec,
    };
    return result == 0;
}

static long open_for_reading(const char *path)
{
    return KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

const void *platform_map_file(const char *path, size_t *size)
{
    struct file_facts facts;
    const void *bytes = NULL;
    long fd = open_for_reading(path);

    if (fd < 0)
        return NULL;
    if (kernel_file_facts((int)fd, "", &facts) && facts.size == (size_t)facts.size) {
        *size = (size_t)facts.size;
        bytes = map(*size, PROT_READ, MAP_PRIVATE, fd);
    }
    KERNEL(close, fd);
    return bytes;
}

uint64_t platform_file_identity(int fd)
{
    struct file_facts facts;

    if (fd < 0 || !kernel_file_facts(fd, "", &facts))
        return 0;
    uint64_t identity = facts.device * UINT64_C(0x9e3779b97f4a7c15) + facts.inode;
    return identity ? identity : 1;
}

/* By the kind of device, since a host's sandbox may kill on ioctl. */
bool platform_is_terminal(int fd)
{
    struct file_facts facts;
    return kernel_file_facts(fd, "", &facts) && facts.is_terminal;
}

static void compose_proc_path(char path[PROC_PATH_SIZE], const char *prefix, uint32_t number,
                              const char *suffix)
{
    size_t end = strlen(prefix);

    memcpy(path, prefix, end + 1);
    for (uint32_t rest = number; rest >= 10; rest /= 10)
        end++;
    memcpy(path + end + 1, suffix, strlen(suffix) + 1);
    do {
        path[end--] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
}

bool platform_file_path(int fd, char *path, size_t size)
{
    char link[PROC_PATH_SIZE];

    compose_proc_path(link, "/proc/self/fd/", (uint32_t)fd, "");
    long length = KERNEL(readlinkat, AT_FDCWD, link, path, size);
    if (length <= 0 || (size_t)length >= size)
        return false;
    path[length] = '\0';
    return true;
}

enum post_result platform_post(const char *path, const void *bytes, size_t size)
{
    /* The first open fails if nobody listens. Through the second, no write raises SIGPIPE. */
    int flags = O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    long fd = KERNEL(openat, AT_FDCWD, path, O_WRONLY | flags);

    if (fd >= 0) {
        KERNEL(close, fd);
        fd = KERNEL(openat, AT_FDCWD, path, O_RDWR | flags);
    }
    if (fd < 0)
        return POST_FAILED;
    long written = KERNEL(write, fd, bytes, size);
    KERNEL(close, fd);
    return written > 0 ? POST_DONE : written == -EAGAIN ? POST_FULL : POST_FAILED;
}

void platform_close(int fd)
{
    KERNEL(close, fd);
}

static uint64_t signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

void platform_warn(const char *line)
{
    uint64_t blocked = signal_bit(SIGPIPE) | signal_bit(SIGXFSZ) | signal_bit(SIGTTOU);
    uint64_t old_mask = 0;
    uint64_t pending = 0;
    uint64_t raised = 0;

    KERNEL(rt_sigprocmask, SIG_BLOCK, &blocked, &old_mask, sizeof blocked);
    KERNEL(rt_sigpending, &pending, sizeof pending);
    long result = KERNEL(write, 2, line, strlen(line));
    if (result == -EPIPE)
        raised = signal_bit(SIGPIPE);
    else if (result == -EFBIG)
        raised = signal_bit(SIGXFSZ);
    if (raised & ~pending) {
        struct kernel_time at_once = {0, 0};
        KERNEL(rt_sigtimedwait, &raised, NULL, &at_once, sizeof raised);
    }
    KERNEL(rt_sigprocmask, SIG_SETMASK, &old_mask, NULL, sizeof old_mask);
}

/* ---- Threads ---- */

uint64_t platform_thread_id(void)
{
    return (uint64_t)KERNEL(gettid);
}

bool platform_is_main_thread(void)
{
    return KERNEL(gettid) == KERNEL(getpid);
}

size_t platform_thread_name_limit(void)
{
    return THREAD_NAME_LIMIT;
}

const char *kernel_thread_status(uint32_t id, char text[THREAD_STATUS_BYTES])
{
    char path[PROC_PATH_SIZE];

    compose_proc_path(path, "/proc/self/task/", id, "/stat");
    long fd = open_for_reading(path);
    if (fd < 0)
        return NULL;
    memset(text, 0, THREAD_STATUS_BYTES);
    KERNEL(read, fd, text, THREAD_STATUS_BYTES - 3);
    KERNEL(close, fd);
    /* "ID (name) S 123 ...", where the name may hold brackets. */
    const char *name_end = strrchr(text, ')');
    return name_end ? name_end + 2 : NULL;
}

bool platform_thread_asleep(uint64_t id)
{
    char text[THREAD_STATUS_BYTES];
    const char *state = kernel_thread_status((uint32_t)id, text);
    return !state || (*state != 'R' && *state != 'D');
}

void platform_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t nanoseconds)
{
    uint64_t seconds = nanoseconds / NANOSECONDS_PER_SECOND;
    struct kernel_time limit = {seconds > INT_MAX ? INT_MAX : (long)seconds,
                                (long)(nanoseconds % NANOSECONDS_PER_SECOND)};

    KERNEL(futex, word, PRIVATE_FUTEX_WAIT, expected, &limit);
}

void platform_wake_all(_Atomic uint32_t *word)
{
    KERNEL(futex, word, PRIVATE_FUTEX_WAKE, INT_MAX);
}

void platform_yield(void)
{
    KERNEL(sched_yield);
}
