/* What the tools need from an OS. Each implements it in platform/. */
#ifndef ENVRACE_TOOLS_LAUNCH_SYSTEM_H
#define ENVRACE_TOOLS_LAUNCH_SYSTEM_H

#include <sys/types.h>

#include "base/base.h"

struct system_process {
    pid_t pid;
    pid_t parent;
    pid_t group;
    uint64_t started; /* tells it from a later process with the same number */
};

struct system_processes {
    VEC(struct system_process) all;
};

/* Every process that has not ended. */
void system_list_processes(struct system_processes *processes);

/* Make the caller the parent of its orphaned descendants. False where that cannot be done. */
bool system_adopt_orphans(void);

/* How many CPUs the tool may use. */
size_t system_cpus(void);

/* Whether one of them has nothing to do just now. False where that cannot be told. */
bool system_has_idle_cpu(void);

/* The real path of the running tool, or NULL. The caller frees it. */
char *system_own_path(void);

struct system_loader {
    const char *library_name;
    const char *variable;
    const char *separators; /* between the variable's entries */
    const char *advice;     /* for when nothing attached and no cause is seen */

    /* Where system programs drop the variable or die of it: cargo's setting for a runner, which
     * then brings the library to the tests. Otherwise NULL. */
    const char *cargo_runner_variable;
};

extern const struct system_loader system_loader;

/* Call BECOME, which execs or exits, in a new process. It may share this one's memory until then,
 * which saves copying it. Returns as fork() does in the parent. */
pid_t system_spawn(void (*become)(void *context), void *context);

#endif
