#include "base/folders.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool folders_create_above(const char *path, struct error *error)
{
    char *above = must_copy(path);
    bool ok = true;
    for (char *slash = above; ok && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(above, S_IRWXU | S_IRWXG | S_IRWXO) != 0 && errno != EEXIST)
            ok = error_set(error, "cannot create %s: %s", above, strerror(errno));
        *slash = '/';
    }
    free(above);
    return ok;
}

const char *folders_find_upwards(struct arena *arena, const char *folder, const char *name,
                                 bool (*fits)(const char *path))
{
    char *above = arena_text(arena, folder);
    for (;;) {
        const char *path = arena_format(arena, "%s/%s", above, name);
        if (access(path, F_OK) == 0 && (!fits || fits(path)))
            return above;
        char *slash = strrchr(above, '/');
        if (!slash)
            return NULL;
        *slash = '\0';
    }
}
