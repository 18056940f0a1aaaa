#include "runtime/platform/linux/hooks_children.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "runtime/core/text.h"
#include "runtime/start.h"

struct child_start hooks_executing_at(const struct caller *caller, int base, const char *path,
                                      char *const *environment)
{
    char program[RECORD_MAX_NAME] = "", first;
    struct child_start start = {.environment = environment, .replaces_image = true};

    if (!platform_peek(&first, (uintptr_t)path, 1))
        return start;
    if (first != '/' && base != AT_FDCWD && !platform_file_path(base, program, sizeof program))
        program[0] = '\0';
    struct text text = {.bytes = program, .size = sizeof program, .length = strlen(program)};
    text_add(&text, text.length && first ? "/" : "");
    text_add(&text, path);
    start.program = program;
    runtime_start();
    children_starting(&start, caller);
    start.program = NULL;
    return start;
}

INTERPOSE(int, fexecve, int fd, char *const arguments[], char *const environment[])
{
    struct child_start start = hooks_executing_at(&CALLER, fd, "", environment);
    int result = NEXT(fexecve)(fd, arguments, environment);
    children_started(&start, 0);
    return result;
}

INTERPOSE(int, execveat, int base, const char *path, char *const arguments[],
          char *const environment[], int flags)
{
    struct child_start start = hooks_executing_at(&CALLER, base, path, environment);
    int result = NEXT_UNDECLARED(execveat)(base, path, arguments, environment, flags);
    children_started(&start, 0);
    return result;
}

/* The libc that has pidfd_spawn has this too. */
static uint32_t pid_of_descriptor(const int *descriptor)
{
    int saved_errno = errno;
    pid_t pid = descriptor ? NEXT_OF_TYPE(pid_t(*)(int), "pidfd_getpid")(*descriptor) : -1;

    errno = saved_errno;
    return pid > 0 ? (uint32_t)pid : CHILD_PID_UNKNOWN;
}

/* A program that looks for these finds the hooks even before glibc 2.39. They then answer as glibc
 * does on an old kernel. */
#define INTERPOSE_PIDFD_SPAWN(name, flags)                                                         \
    INTERPOSE(int, name, int *descriptor, const char *program,                                     \
              const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,      \
              char *const arguments[], char *const environment[])                                  \
    {                                                                                              \
        struct spawner spawner = {NEXT_UNDECLARED(name), pid_of_descriptor, flags};                \
        int result = hooks_spawn(&CALLER, &spawner, descriptor, program, actions, attributes,      \
                                 arguments, environment);                                          \
        return result < 0 ? ENOSYS : result;                                                       \
    }

INTERPOSE_PIDFD_SPAWN(pidfd_spawn, 0)
INTERPOSE_PIDFD_SPAWN(pidfd_spawnp, ACCESS_SEARCHES_PATH)
