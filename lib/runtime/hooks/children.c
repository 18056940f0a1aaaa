#include "runtime/hooks/children.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/events/access.h"
#include "runtime/record/modules.h"
#include "runtime/start.h"

int hooks_spawn(const struct caller *caller, const struct spawner *spawner, int *handle,
                const char *program, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[],
                char *const environment[])
{
    size_t count = children_scratch_count(environment);
    struct child_start start = {.program = program,
                                .environment = environment,
                                .flags = spawner->flags,
                                .scratch = __builtin_alloca(count * sizeof(char *)),
                                .scratch_count = count};
    runtime_start();
    children_starting(&start, caller);
    /* The child reads PATH in this thread's memory; the record above covers that. */
    struct thread *self = thread_enter();
    int own_pid = 0;
    int *child = handle || spawner->pid_of ? handle : &own_pid;
    int result = spawner->next(child, program, actions, attributes, arguments, start.environment);
    uint32_t pid = result != 0 ? 0 : spawner->pid_of ? spawner->pid_of(child) : (uint32_t)*child;
    thread_leave(self);
    children_started(&start, pid);
    return result;
}

INTERPOSE(int, posix_spawn, pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
          const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])
{
    struct caller caller = CALLER;
    return hooks_spawn(&caller, &(struct spawner){.next = NEXT(posix_spawn)}, pid, path, actions,
                       attributes, arguments, environment);
}

INTERPOSE(int, posix_spawnp, pid_t *pid, const char *file,
          const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
          char *const arguments[], char *const environment[])
{
    struct caller caller = CALLER;
    return hooks_spawn(&caller,
                       &(struct spawner){.next = NEXT(posix_spawnp), .flags = ACCESS_SEARCHES_PATH},
                       pid, file, actions, attributes, arguments, environment);
}

static struct child_start starting_shell(const struct caller *caller)
{
    runtime_start();
    struct child_start start = {
        .program = "/bin/sh", .environment = *platform_environ(), .flags = ACCESS_PID_UNKNOWN};
    children_starting(&start, caller);
    return start;
}

INTERPOSE(int, system, const char *command)
{
    struct child_start start = starting_shell(&CALLER);
    int status = NEXT(system)(command);
    children_started(&start, 0);
    return status;
}

INTERPOSE(FILE *, popen, const char *command, const char *mode)
{
    struct child_start start = starting_shell(&CALLER);
    FILE *stream = NEXT(popen)(command, mode);
    children_started(&start, 0);
    return stream;
}

INTERPOSE(pid_t, fork, void)
{
    bool is_directed = children_forking();
    pid_t child = NEXT(fork)();
    if (is_directed && child != 0)
        children_forked();
    return child;
}

int hooks_execute(const struct caller *caller, exec_function *execute, const char *program,
                  char *const arguments[], char *const environment[], unsigned flags)
{
    size_t count = children_scratch_count(environment);
    struct child_start start = {.program = program,
                                .environment = environment,
                                .flags = flags,
                                .replaces_image = true,
                                .scratch = __builtin_alloca(count * sizeof(char *)),
                                .scratch_count = count};
    runtime_start();
    children_starting(&start, caller);
    int result = execute(program, arguments, start.environment);
    children_started(&start, 0);
    return result;
}

/* Not every libc has execvpe. Only a child that must be spared gets another environment. */
static int search_and_execute(const char *file, char *const arguments[], char *const environment[])
{
    char **saved = *platform_environ();
    bool replace = environment != saved && runtime.description.libc == LIBC_APPLE;
    if (replace)
        *platform_environ() = (char **)(uintptr_t)environment;
    int result = NEXT(execvp)(file, arguments);
    if (replace)
        *platform_environ() = saved;
    return result;
}

static char **current_environment(void)
{
    runtime_start();
    return *platform_environ();
}

INTERPOSE(int, execve, const char *path, char *const arguments[], char *const environment[])
{
    struct caller caller = CALLER;
    /* Apple's execvp comes here for each folder that it tries, and has been recorded already. */
    const struct thread *self = platform_self();
    if (self && self->starts_child && runtime.description.libc == LIBC_APPLE)
        return NEXT(execve)(path, arguments, environment);
    return hooks_execute(&caller, NEXT(execve), path, arguments, environment, 0);
}

INTERPOSE(int, execv, const char *path, char *const arguments[])
{
    struct caller caller = CALLER;
    return hooks_execute(&caller, NEXT(execve), path, arguments, current_environment(), 0);
}

INTERPOSE(int, execvp, const char *file, char *const arguments[])
{
    struct caller caller = CALLER;
    return hooks_execute(&caller, search_and_execute, file, arguments, current_environment(),
                         ACCESS_SEARCHES_PATH);
}

enum list_form {
    LIST_PLAIN,
    LIST_SEARCHING,
    LIST_WITH_ENVIRONMENT
};

static int execute_list(const struct caller *caller, enum list_form form, const char *program,
                        char *first, va_list *rest)
{
    va_list counting;
    va_copy(counting, *rest);
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(counting, char *))
        count++;
    va_end(counting);

    char **arguments = __builtin_alloca(count * sizeof *arguments);
    arguments[0] = first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(*rest, char *);
    if (form == LIST_SEARCHING)
        return hooks_execute(caller, search_and_execute, program, arguments, current_environment(),
                             ACCESS_SEARCHES_PATH);
    char **environment = form == LIST_PLAIN ? current_environment() : va_arg(*rest, char **);
    return hooks_execute(caller, NEXT(execve), program, arguments, environment, 0);
}

#define INTERPOSE_LIST(name, form)                                                                 \
    INTERPOSE(int, name, const char *program, char *first, ...)                                    \
    {                                                                                              \
        struct caller caller = CALLER;                                                             \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = execute_list(&caller, form, program, first, &rest);                           \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

INTERPOSE_LIST(execl, LIST_PLAIN)
INTERPOSE_LIST(execlp, LIST_SEARCHING)
INTERPOSE_LIST(execle, LIST_WITH_ENVIRONMENT)

/* dlopen is left alone: it searches by its caller's address. */
INTERPOSE(int, dlclose, void *handle)
{
    modules_note_late_bypassers();
    modules_forget();
    int result = NEXT(dlclose)(handle);
    modules_forget();
    access_check_libraries();
    return result;
}
