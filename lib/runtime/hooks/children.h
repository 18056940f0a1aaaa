/* What the spawn and exec hooks of every OS share. */
#ifndef ENVRACE_RUNTIME_HOOKS_CHILDREN_H
#define ENVRACE_RUNTIME_HOOKS_CHILDREN_H

#include <spawn.h>

#include "runtime/events/children.h"

/* posix_spawn, or a function like it. */
struct spawner {
    int (*next)(int *handle, const char *program, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[],
                char *const environment[]);
    uint32_t (*pid_of)(const int *handle); /* NULL if the handle is the pid */
    unsigned flags;                        /* enum access_flag */
};

int hooks_spawn(const struct caller *caller, const struct spawner *spawner, int *handle,
                const char *program, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[],
                char *const environment[]);

typedef int exec_function(const char *, char *const[], char *const[]);

/* Record an exec, then make it through EXECUTE. */
int hooks_execute(const struct caller *caller, exec_function *execute, const char *program,
                  char *const arguments[], char *const environment[], unsigned flags);

#endif
