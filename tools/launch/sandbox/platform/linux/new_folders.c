#include "launch/sandbox/platform/linux/new_folders.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/sets.h"
#include "launch/sandbox/platform/linux/caller.h"
#include "launch/sandbox/trees.h"
#include "launch/sandbox/view.h"

struct identity {
    uint64_t device;
    uint64_t inode;
};

static struct identity identity_of(const struct stat *status)
{
    return (struct identity){status->st_dev, status->st_ino};
}

/* A link to an absolute path is followed from this process's root, where no overlay lies. */
static bool is_in_known_folder(const struct map *known, pid_t thread, struct asked_path path)
{
    char start[CALLER_LINK_BYTES], whole[sizeof start + PATH_MAX];
    caller_start(thread, path.base, path.text, start);
    snprintf(whole, sizeof whole, "%s/%s", start, path.text);
    char *name = strrchr(whole, '/') + 1;
    struct stat status;
    if (!*name || path_ends_in_no_name(path.text) ||
        (path.follows_link && (lstat(whole, &status) ? errno != ENOENT : S_ISLNK(status.st_mode))))
        return false;
    *name = '\0';
    if (stat(whole, &status) != 0)
        return false;
    struct identity folder = identity_of(&status);
    return map_get(known, &folder, sizeof folder);
}

static void learn_folder_of(struct new_folders *folders, const struct sandbox *sandbox,
                            const char *path)
{
    char *real = path_parent(path);
    char *layered = must_format("%s%s/", sandbox->journal.layered_root, real);
    struct stat status;
    if (*real && lstat(real, &status) != 0 && errno == ENOENT && stat(layered, &status) == 0) {
        struct identity folder = identity_of(&status);
        if (!mounts_have_device(folders->machines, status.st_dev))
            set_add_key(&folders->known, &folder, sizeof folder);
    }
    free(layered);
    free(real);
}

int new_folders_find(struct new_folders *folders, struct sandbox *sandbox, struct asker asker,
                     struct asked_path path, struct target *target)
{
    const struct map *known = &folders->known;
    if (known->count && view_is_real(&sandbox->journal) &&
        is_in_known_folder(known, asker.task, path)) {
        target->location = LOCATION_NEW_FOLDER;
        return 0;
    }
    int error = asker_find(sandbox, asker, path, target);
    if (!error && target->location == LOCATION_LAYERED)
        learn_folder_of(folders, sandbox, target->path);
    return error;
}
