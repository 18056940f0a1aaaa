#include "launch/system.h"

#include <limits.h>
#include <mach-o/dyld.h>
#include <sys/sysctl.h>
#include <unistd.h>

const struct system_loader system_loader = {
    .library_name = "libenvrace.dylib",
    .variable = "DYLD_INSERT_LIBRARIES",
    .separators = ":",
    .advice =
        "System Integrity Protection drops DYLD_INSERT_LIBRARIES in /bin/sh, /usr/bin/env and "
        "their children, and a program with the hardened runtime ignores it; give envrace the "
        "test binary itself, or have your cargo runner set that variable",
#ifdef __aarch64__
    .cargo_runner_variable = "CARGO_TARGET_AARCH64_APPLE_DARWIN_RUNNER",
#else
    .cargo_runner_variable = "CARGO_TARGET_X86_64_APPLE_DARWIN_RUNNER",
#endif
};

void system_list_processes(struct system_processes *processes)
{
    int question[] = {CTL_KERN, KERN_PROC, KERN_PROC_ALL};
    size_t size = 0;
    if (sysctl(question, COUNT_OF(question), NULL, &size, NULL, 0) != 0)
        return;
    size *= 2; /* for those that start meanwhile */
    struct kinfo_proc *all = must_allocate(size, 1);
    if (sysctl(question, COUNT_OF(question), all, &size, NULL, 0) != 0)
        size = 0;
    for (size_t i = 0; i < size / sizeof *all; i++) {
        const struct extern_proc *own = &all[i].kp_proc;
        uint64_t started =
            (uint64_t)own->p_starttime.tv_sec * 1000000 + (uint64_t)own->p_starttime.tv_usec;
        if (own->p_stat != SZOMB)
            VEC_PUSH(processes->all, (struct system_process){own->p_pid, all[i].kp_eproc.e_ppid,
                                                             all[i].kp_eproc.e_pgid, started});
    }
    free(all);
}

bool system_adopt_orphans(void)
{
    return false;
}

char *system_own_path(void)
{
    char path[PATH_MAX];
    uint32_t size = sizeof path;
    return _NSGetExecutablePath(path, &size) == 0 ? realpath(path, NULL) : NULL;
}

size_t system_cpus(void)
{
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    return cpus > 0 ? (size_t)cpus : 1;
}

bool system_has_idle_cpu(void)
{
    return false;
}

pid_t system_spawn(void (*become)(void *context), void *context)
{
    pid_t child = fork();
    if (child == 0) {
        become(context);
        _exit(EXIT_FAILURE);
    }
    return child;
}
