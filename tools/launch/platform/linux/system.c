#include "launch/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

const struct system_loader system_loader = {
    .library_name = "libenvrace.so",
    .variable = "LD_PRELOAD",
    .separators = ": ",
    .advice = "look above for a message from the loader, and run `envrace doctor`",
};

/* As numbered in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_PARENT,
    STAT_GROUP,
    STAT_THREADS = 20,
    STAT_STARTED = 22
};

static bool read_process(pid_t pid, struct system_process *process)
{
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[size > 0 ? size : 0] = '\0';

    char *at = strrchr(text, ')'); /* the name before it may hold anything */
    if (!at || strlen(at) < strlen(") S "))
        return false;
    char state = at[2];
    at += strlen(") S");
    long long fields[STAT_STARTED + 1];
    for (int i = STAT_STATE + 1; i <= STAT_STARTED; i++)
        fields[i] = strtoll(at, &at, 10);
    *process = (struct system_process){pid, (pid_t)fields[STAT_PARENT], (pid_t)fields[STAT_GROUP],
                                       (uint64_t)fields[STAT_STARTED]};
    /* A process whose main thread has left looks like a zombie while its other threads run. */
    return (state != 'Z' && state != 'X') || fields[STAT_THREADS] > 1;
}

void system_list_processes(struct system_processes *processes)
{
    DIR *folder = opendir("/proc");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct system_process process;
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && read_process(pid, &process))
            VEC_PUSH(processes->all, process);
    }
    closedir(folder);
}

bool system_adopt_orphans(void)
{
    return prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL) == 0;
}

char *system_own_path(void)
{
    return realpath("/proc/self/exe", NULL);
}

size_t system_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
}

bool system_has_idle_cpu(void)
{
    char line[128] = "";
    int fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    char *slash = fd >= 0 && read(fd, line, sizeof line - 1) > 0 ? strchr(line, '/') : NULL;
    if (fd >= 0)
        close(fd);
    if (!slash)
        return false;
    /* The number before the slash counts the threads that can run, the caller among them. */
    *slash = '\0';
    const char *runnable = strrchr(line, ' ');
    return runnable && strtoul(runnable, NULL, 10) <= system_cpus();
}

pid_t system_spawn(void (*become)(void *context), void *context)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        become(context); /* NOLINT(clang-analyzer-unix.Vfork) */
        _exit(EXIT_FAILURE);
    }
    return child;
}
