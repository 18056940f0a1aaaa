/* Every macOS that is supported has this function, so a plain hook misleads no one. */
#include <spawn.h>

#include "runtime/events/child_folder.h"
#include "runtime/platform/platform.h"

INTERPOSE(int, posix_spawn_file_actions_addchdir_np, posix_spawn_file_actions_t *actions,
          const char *folder)
{
    int result = NEXT(posix_spawn_file_actions_addchdir_np)(actions, folder);
    if (result == 0)
        child_folder_note(folder);
    return result;
}
