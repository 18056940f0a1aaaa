#include "launch/sandbox/asker.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "launch/sandbox/trees.h"
#include "launch/sandbox/view.h"

/* chdir() can only have gone by name, so the working folder is what the view has there. If it has
 * nothing, the folder has been renamed since. */
static void find_working_folder(const struct journal *journal, char folder[PATH_MAX])
{
    struct target name;
    struct stat status;
    if (!view_walk(journal, "/", folder, true, &name) && name.is_diverted && !name.is_lost &&
        view_has(journal, name.path, &status) && S_ISDIR(status.st_mode))
        snprintf(folder, PATH_MAX, "%s", view_file(journal, name.path));
}

static int walk_view(const struct journal *journal, struct asker asker, struct asked_path path,
                     struct target *target)
{
    char real[PATH_MAX] = "/", folder[PATH_MAX];
    bool is_relative = *path.text != '/';
    if (view_is_real(journal) || !*path.text ||
        (is_relative && !asker_base(asker, path.base, real)))
        return 0;
    memcpy(folder, real, strlen(real) + 1);
    if (is_relative && path.base == AT_FDCWD)
        find_working_folder(journal, folder);
    int error = view_walk(journal, folder, path.text, path.follows_link, target);
    target->is_diverted |= strcmp(folder, real) != 0;
    return error;
}

static int find(const struct sandbox *sandbox, struct asker asker, struct asked_path path,
                struct target *target)
{
    const struct journal *journal = &sandbox->journal;
    int error = walk_view(journal, asker, path, target);
    if (target->is_diverted)
        return error;
    target->location = LOCATION_NO_FILE;
    target->is_lost = false;
    target->is_itself = path_ends_in_no_name(path.text);
    if (path.kind == CHANGE_NOTHING)
        return 0;
    error = asker_resolve(sandbox, asker, path.base, path.text, path.follows_link, target);
    struct stat status;
    target->is_lost = !error && target->location == LOCATION_REAL && path.follows_link &&
                      !target->is_itself && view_has(journal, target->path, &status) &&
                      S_ISLNK(status.st_mode);
    return error;
}

int asker_find(const struct sandbox *sandbox, struct asker asker, struct asked_path path,
               struct target *target)
{
    bool ends_in_slash = *path.text && path.text[strlen(path.text) - 1] == '/';
    bool acts_on_name = path.kind == CHANGE_CREATE || path.kind >= CHANGE_UNLINK;
    path.follows_link |= ends_in_slash && !acts_on_name;
    target->is_diverted = false;
    int error = find(sandbox, asker, path, target);
    target->is_folder = ends_in_slash;
    return error;
}
