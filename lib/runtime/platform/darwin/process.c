/* Facts about the process, and its children. */
#include <libproc.h>
#include <paths.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "runtime/platform/darwin/child_policy.h"
#include "runtime/platform/darwin/keep_errno.h"
#include "runtime/platform/darwin/macho_format.h"
#include "runtime/platform/platform.h"

#ifdef __aarch64__
enum {
    OWN_CPU = CPU_AARCH64,
    OWN_MACHO_CPU = MACHO_CPU_ARM64
};
#else
enum {
    OWN_CPU = CPU_X86_64,
    OWN_MACHO_CPU = MACHO_CPU_X86_64
};
#endif

uint32_t platform_pid(void)
{
    return (uint32_t)getpid();
}

uint32_t platform_parent_pid(void)
{
    return (uint32_t)getppid();
}

bool platform_process_exists(uint32_t pid)
{
    KEEP_ERRNO;
    return (pid_t)pid > 0 && (kill((pid_t)pid, 0) == 0 || errno != ESRCH);
}

uint64_t platform_now(void)
{
    return clock_gettime_nsec_np(CLOCK_MONOTONIC_RAW);
}

uint64_t platform_wall_clock(void)
{
    return clock_gettime_nsec_np(CLOCK_REALTIME);
}

void platform_random(uint64_t key[2])
{
    KEEP_ERRNO;
    getentropy(key, 2 * sizeof *key);
}

bool platform_is_privileged(void)
{
    return issetugid() != 0;
}

void platform_describe(struct record_image *image)
{
    image->libc = LIBC_APPLE;
    image->libc_major = 0;
    image->libc_minor = 0;
    image->cpu = OWN_CPU;
}

char **platform_arguments(void)
{
    return *_NSGetArgv();
}

bool platform_executable(char *path, size_t size)
{
    KEEP_ERRNO;
    size_t usable = size < PROC_PIDPATHINFO_MAXSIZE ? size : PROC_PIDPATHINFO_MAXSIZE;

    return proc_pidpath(getpid(), path, (uint32_t)usable) > 0;
}

bool platform_folder(char *path, size_t size)
{
    KEEP_ERRNO;
    return getcwd(path, size) != NULL;
}

void platform_execute(const char *path, char **arguments, char **environment)
{
    KEEP_ERRNO;
    execve(path, arguments, environment);
}

char *const *platform_child_environment(const char *program, bool searches_path,
                                        char *const *environment, char **scratch,
                                        size_t scratch_count)
{
    KEEP_ERRNO;
    const char *library = platform_library_path();
    const char *slash = strrchr(library, '/');
    const char *search_path = searches_path ? getenv("PATH") : NULL;

    if (searches_path && !search_path)
        search_path = _PATH_DEFPATH;
    if (child_policy_admits(program, search_path, OWN_MACHO_CPU))
        return environment;
    return child_policy_spare(environment, slash ? slash + 1 : library, scratch, scratch_count);
}

/* Nothing to patch: dyld sends libc's own calls through the interposing table too. The exception is
 * TZ, for which hooks_time.c stands in. */
bool platform_hook_libc_getenv(char *(*replacement)(const char *))
{
    (void)replacement;
    return true;
}

/* Apple's getenv excludes writers. A bare scan would add a crash that the host does not have. */
char *(*platform_foreign_getenv(void))(const char *)
{
    return getenv;
}
