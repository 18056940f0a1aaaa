/* Facts about the process. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>

#include "runtime/platform/linux/kernel.h"
#include "runtime/platform/linux/main_stack.h"
#include "runtime/platform/linux/objects/modules.h"
#include "runtime/platform/linux/peek.h"
#include "runtime/platform/other_threads.h"
#include "runtime/platform/platform.h"

uint32_t platform_pid(void)
{
    return (uint32_t)KERNEL(getpid);
}

uint32_t platform_parent_pid(void)
{
    return (uint32_t)KERNEL(getppid);
}

bool platform_process_exists(uint32_t pid)
{
    return (int32_t)pid > 0 && KERNEL(kill, pid, 0) != -ESRCH;
}

void platform_execute(const char *path, char **arguments, char **environment)
{
    KERNEL(execve, path, arguments, environment);
}

char *const *platform_child_environment(const char *program, bool searches_path,
                                        char *const *environment, char **scratch,
                                        size_t scratch_count)
{
    /* Linux's loaders skip a preload that does not fit the program. */
    (void)program;
    (void)searches_path;
    (void)scratch;
    (void)scratch_count;
    return environment;
}

bool platform_is_privileged(void)
{
    return kernel_auxiliary(AT_SECURE) != 0;
}

/* ---- Time ---- */

typedef int (*clock_reader)(int clock, struct kernel_time *now);

static int ask_kernel_for_time(int clock, struct kernel_time *now)
{
    return (int)KERNEL(clock_gettime, clock, now);
}

static clock_reader find_clock_reader(void)
{
    struct loaded_module vdso;

    if (!modules_from_header(kernel_auxiliary(AT_SYSINFO_EHDR), &vdso))
        return ask_kernel_for_time;
    const elf_segment *dynamic = modules_segment(&vdso, PT_DYNAMIC);
    if (!dynamic)
        return ask_kernel_for_time;
    uintptr_t address = loader_symbol_in(
        vdso.bias, (const elf_dynamic *)(vdso.bias + dynamic->p_vaddr), CPU_VDSO_CLOCK, NULL);
    return address ? (clock_reader)address : ask_kernel_for_time;
}

static uint64_t read_nanoseconds(int clock)
{
    static _Atomic clock_reader known;
    clock_reader read_clock = atomic_load_explicit(&known, memory_order_relaxed);
    struct kernel_time now = {0, 0};

    if (!read_clock) {
        read_clock = find_clock_reader();
        atomic_store_explicit(&known, read_clock, memory_order_relaxed);
    }
    read_clock(clock, &now);
    return (uint64_t)now.seconds * 1000000000 + (uint64_t)now.nanoseconds;
}

uint64_t platform_now(void)
{
    return read_nanoseconds(CLOCK_MONOTONIC);
}

uint64_t platform_wall_clock(void)
{
    return read_nanoseconds(CLOCK_REALTIME);
}

/* ---- The key ---- */

static uint64_t rotate(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

static void sip_round(uint64_t state[4])
{
    state[0] += state[1];
    state[2] += state[3];
    state[1] = rotate(state[1], 13) ^ state[0];
    state[3] = rotate(state[3], 16) ^ state[2];
    state[0] = rotate(state[0], 32) + state[3];
    state[2] += state[1];
    state[1] = rotate(state[1], 17) ^ state[2];
    state[3] = rotate(state[3], 21) ^ state[0];
    state[2] = rotate(state[2], 32);
}

/* The kernel's random bytes are also the host's stack canary, so the key is a one-way function of
 * them: SipHash's rounds, folded. */
void platform_random(uint64_t key[2])
{
    uint64_t seed[2];

    memcpy(seed, (const void *)kernel_auxiliary(AT_RANDOM), sizeof seed);
    uint64_t state[4] = {
        seed[0] ^ UINT64_C(0x736f6d6570736575), seed[1] ^ UINT64_C(0x646f72616e646f6d),
        seed[0] ^ UINT64_C(0x6c7967656e657261), seed[1] ^ UINT64_C(0x7465646279746573)};
    for (int half = 0; half < 2; half++) {
        for (int round = 0; round < 6; round++)
            sip_round(state);
        key[half] = state[0] ^ state[1] ^ state[2] ^ state[3];
    }
}

/* ---- What is running ---- */

static uint16_t take_number(const char **text)
{
    unsigned number = 0;

    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (unsigned)(**text - '0');
    if (**text)
        ++*text;
    return (uint16_t)number;
}

void platform_describe(struct record_image *image)
{
    uintptr_t glibc_version = loader_libc_symbol("gnu_get_libc_version", NULL);
    const char *version = glibc_version ? ((const char *(*)(void))glibc_version)() : "";

    image->cpu = CPU_KIND;
    image->libc = LIBC_UNKNOWN;
    if (loader_libc())
        image->libc = glibc_version ? LIBC_GLIBC : LIBC_MUSL; /* musl does not tell its version */
    image->libc_major = take_number(&version);
    image->libc_minor = take_number(&version);
}

bool platform_is_permanent(uintptr_t address)
{
    static struct loaded_module program;
    static uintptr_t strings_start, strings_end;

    if (!strings_start) {
        program = modules_main();
        strings_start = main_stack_top();
        strings_end = kernel_auxiliary(AT_EXECFN);
    }
    return (address >= strings_start && address < strings_end) ||
           (address >= program.start && address < program.end);
}

bool platform_folder(char *path, size_t size)
{
    return KERNEL(getcwd, path, size) > 0 && path[0] == '/';
}

static bool make_absolute(const char *file, char *path, size_t size)
{
    size_t used = 0;

    if (file[0] != '/') {
        if (!platform_folder(path, size))
            return false;
        used = strlen(path);
        path[used++] = '/';
    }
    if (strlen(file) >= size - used)
        return false;
    memcpy(path + used, file, strlen(file) + 1);
    return true;
}

bool platform_executable(char *path, size_t size)
{
    const char *file = modules_main_file();

    if (strcmp(file, MODULES_KERNEL_LINK) == 0) {
        long length = KERNEL(readlinkat, AT_FDCWD, file, path, size);
        if (length > 0 && (size_t)length < size) {
            path[length] = '\0';
            return true;
        }
        file = (const char *)kernel_auxiliary(AT_EXECFN); /* /proc may not be mounted */
    }
    return file && make_absolute(file, path, size);
}

/* ---- Counting threads ---- */

static const char threads_folder[] = "/proc/self/task";

static uint32_t number_at(const char *digits)
{
    uint32_t number = 0;
    for (; *digits >= '0' && *digits <= '9'; digits++)
        number = number * 10 + (uint32_t)(*digits - '0');
    return number;
}

/* The kernel lists a thread for a moment after its join has returned, and io_uring's workers too.
 */
static bool runs_no_code(uint32_t id)
{
    enum {
        FIELDS_BEFORE_FLAGS = 6,
        FLAG_EXITING = 0x4,
        FLAG_IO_WORKER = 0x10
    };
    char text[THREAD_STATUS_BYTES];
    const char *field = kernel_thread_status(id, text);
    for (int i = 0; field && i < FIELDS_BEFORE_FLAGS; i++)
        field = strchr(field + 1, ' ');
    return field && number_at(field + 1) & (FLAG_EXITING | FLAG_IO_WORKER);
}

static bool is_running(uint32_t id)
{
    return !platform_thread_asleep(id);
}

static uint64_t count_threads_that(bool (*fits)(uint32_t id))
{
    struct entry {
        uint64_t inode, offset;
        uint16_t size;
        char type, name[];
    };
    uint64_t entries[32] = {0}, count = 0;
    long size, fd = KERNEL(openat, AT_FDCWD, threads_folder, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return 0;
    while ((size = KERNEL(getdents64, fd, entries, sizeof entries)) > 0) {
        for (const char *at = (char *)entries; at < (char *)entries + size;) {
            const struct entry *entry = (const void *)at;
            count += entry->name[0] != '.' && fits(number_at(entry->name));
            at += entry->size;
        }
    }
    KERNEL(close, fd);
    return count;
}

/* The folder has a link for each thread, beside the usual two. */
static uint64_t count_listed_threads(void)
{
    struct file_facts facts;
    return kernel_file_facts(AT_FDCWD, threads_folder, &facts) && facts.links > 2 ? facts.links - 2
                                                                                  : 0;
}

static uint64_t cpu_time(clockid_t clock)
{
    struct kernel_time time = {0, 0};
    KERNEL(clock_gettime, clock, &time);
    return (uint64_t)time.seconds * 1000000000 + (uint64_t)time.nanoseconds;
}

uint64_t platform_others_cpu_time(void)
{
    if (peek_expects_filter())
        return 0;
    uint64_t own = cpu_time(CLOCK_THREAD_CPUTIME_ID);
    return cpu_time(CLOCK_PROCESS_CPUTIME_ID) - own;
}

bool platform_others_are_running(void)
{
    return !peek_expects_filter() && count_threads_that(is_running) > 1;
}

unsigned platform_count_threads(void)
{
    uint64_t listed = peek_expects_filter() ? 0 : count_listed_threads();
    while (listed > 1) {
        uint64_t before = listed, spent = count_threads_that(runs_no_code);
        listed = count_listed_threads();
        /* If one has left meanwhile, the listing may have passed over others. */
        if (listed >= before)
            return listed == spent + 1 ? 1 : 2;
    }
    return (unsigned)listed;
}
