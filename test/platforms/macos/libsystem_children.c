/* Children: Mach-O ones go through the loader, and this machine's own stand for Apple's. */
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch.h"
#include "libsystem.h"

AS_IN_GLIBC(fork);
AS_IN_GLIBC(waitpid);

STAND_IN(int, execve, const char *program, char *const *arguments, char *const *environment)
{
    struct launch launch;
    launch_prepare(&launch, program, arguments);
    return (int)darwin_result(execve(launch.program, launch.arguments, environment));
}

/* As Apple's does, this tries each folder by calling execve, which lies in another image. */
STAND_IN(int, execvp, const char *program, char *const *arguments)
{
    int (*execute)(const char *, char *const *, char *const *) = libsystem_import("execve");
    const char *folders = strchr(program, '/') ? NULL : getenv("PATH");
    if (!folders)
        return execute(program, arguments, environ);
    for (size_t length; *folders; folders += length + (folders[length] == ':')) {
        char path[PATH_MAX];
        length = strcspn(folders, ":");
        snprintf(path, sizeof path, "%.*s/%s", (int)length, folders, program);
        execute(path, arguments, environ);
    }
    return -1;
}

/* Darwin's file actions are one pointer, so they can point to glibc's. */
typedef posix_spawn_file_actions_t *darwin_actions;

STAND_IN(int, posix_spawn_file_actions_init, darwin_actions *actions)
{
    *actions = malloc(sizeof **actions);
    return posix_spawn_file_actions_init(*actions);
}

STAND_IN(int, posix_spawn_file_actions_adddup2, darwin_actions *actions, int from, int to)
{
    return posix_spawn_file_actions_adddup2(*actions, from, to);
}

STAND_IN(int, posix_spawn_file_actions_addchdir_np, darwin_actions *actions, const char *folder)
{
    return posix_spawn_file_actions_addchdir_np(*actions, folder);
}

STAND_IN(int, posix_spawn_file_actions_destroy, darwin_actions *actions)
{
    int result = posix_spawn_file_actions_destroy(*actions);
    free(*actions);
    return result;
}

/* Rust's attributes only restore SIGPIPE in the child, which no subject depends on. */
static int ignore_attributes(void)
{
    return 0;
}

PROVIDE(posix_spawnattr_destroy, ignore_attributes);
PROVIDE(posix_spawnattr_init, ignore_attributes);
PROVIDE(posix_spawnattr_setflags, ignore_attributes);
PROVIDE(posix_spawnattr_setsigdefault, ignore_attributes);
PROVIDE(sigaddset, ignore_attributes);
PROVIDE(sigemptyset, ignore_attributes);

STAND_IN(int, posix_spawnp, pid_t *pid, const char *program, const darwin_actions *actions,
         const void *attributes, char *const *arguments, char *const *environment)
{
    struct launch launch;
    (void)attributes;
    launch_prepare(&launch, program, arguments);
    return darwin_error(posix_spawnp(pid, launch.program, actions ? *actions : NULL, NULL,
                                     launch.arguments, environment));
}
