#include "runtime/events/child_folder.h"

#include <spawn.h>
#include <string.h>

#include "runtime/record/thread.h"

static int (*add_chdir)(posix_spawn_file_actions_t *, const char *);

void child_folder_note(const char *folder)
{
    struct thread *self = thread_idle();
    if (self && *folder == '/')
        self->child_own_folder = true;
}

static int add_chdir_noted(posix_spawn_file_actions_t *actions, const char *folder)
{
    int result = add_chdir(actions, folder);
    if (result == 0)
        child_folder_note(folder);
    return result;
}

/* No exported hook: programs test for this function, and must not find it where libc lacks it. */
void child_folder_start(void)
{
    void *found = platform_find_symbol("posix_spawn_file_actions_addchdir_np", NULL);
    if (!found)
        return;
    memcpy(&add_chdir, &found, sizeof found);
    platform_redirect_import("posix_spawn_file_actions_addchdir_np",
                             (platform_function)add_chdir_noted);
    platform_redirect_import("posix_spawn_file_actions_addchdir",
                             (platform_function)add_chdir_noted);
}
