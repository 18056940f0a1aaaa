#include "launch/sandbox/platform/linux/overlays.h"

#include <string.h>
#include <unistd.h>

#include "launch/sandbox/trees.h"

const char *overlays_find(const struct overlays *overlays, const char *path)
{
    VEC_EACH (folder, overlays->folders) {
        if (path_is_within(path, *folder))
            return *folder;
    }
    return NULL;
}

static bool can_overlay(const struct mounts *mounts, const char *folder)
{
    return *folder && access(folder, W_OK) == 0 && !mounts_lie_below(mounts, folder);
}

/* The highest folder that will do, so that a rename between any two below it stays in one mount. */
static void add_folder(struct overlays *overlays, const struct mounts *mounts, const char *given)
{
    char *folder = realpath(given, NULL);
    const char *top = NULL;
    bool is_new = folder && strcmp(folder, "/") != 0 && !overlays_find(overlays, folder);
    while (is_new && can_overlay(mounts, folder)) {
        top = arena_text(&overlays->arena, folder);
        *strrchr(folder, '/') = '\0';
    }
    size_t left = 0;
    VEC_EACH (other, overlays->folders) {
        if (!top || !path_is_within(*other, top))
            overlays->folders.items[left++] = *other;
    }
    overlays->folders.count = left;
    if (top)
        VEC_PUSH(overlays->folders, top);
    free(folder);
}

void overlays_choose(struct overlays *overlays, const struct process_request *request,
                     const struct mounts *mounts)
{
    static const char *const temporary[] = {"/tmp", "/var/tmp", "/dev/shm"};
    static const char *const variables[] = {"HOME=/", "TMPDIR=/", "XDG_RUNTIME_DIR=/",
                                            "CARGO_TARGET_DIR=/"};
    add_folder(overlays, mounts, request->folder ? request->folder : ".");
    for (size_t i = 0; i < COUNT_OF(temporary); i++)
        add_folder(overlays, mounts, temporary[i]);
    char *const *entry = request->environment ? request->environment : environ;
    for (; *entry; entry++) {
        for (size_t i = 0; i < COUNT_OF(variables); i++) {
            if (starts_with(*entry, variables[i]))
                add_folder(overlays, mounts, strchr(*entry, '/'));
        }
    }
}

/* In a user namespace, an overlay can copy up only what has the user's own name and group. */
static bool meets_other_owner(const struct overlays *overlays, const char *path)
{
    const char *top = path && !overlays->is_privileged ? overlays_find(overlays, path) : NULL;
    if (!top)
        return false;
    char *part = must_copy(path);
    bool meets = false;
    for (struct stat status; !meets && strcmp(part, top) != 0; *strrchr(part, '/') = '\0')
        meets =
            lstat(part, &status) == 0 && (status.st_uid != geteuid() || status.st_gid != getegid());
    free(part);
    return meets;
}

bool overlays_refuse(const struct overlays *overlays, const struct change *change)
{
    const char *path = change->to.path;
    const char *source = change->from.location == LOCATION_NO_FILE ? NULL : change->from.path;
    struct stat status;
    if (change->to.location == LOCATION_NO_FILE || change->to.location == LOCATION_NEW_FOLDER ||
        change->kind == CHANGE_NOTHING ||
        (change->kind == CHANGE_CREATE && lstat(path, &status) == 0))
        return false;
    if (meets_other_owner(overlays, path) || meets_other_owner(overlays, source))
        return true;
    if (!source) /* a named pipe no longer leads to whoever has it open outside */
        return change->kind == CHANGE_OPEN && change->to.location == LOCATION_LAYERED &&
               lstat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    const char *from = overlays_find(overlays, source), *to = overlays_find(overlays, path);
    if (from == to) /* it cannot rename a folder of its lower layer */
        return from && change->kind != CHANGE_LINK && lstat(source, &status) == 0 &&
               S_ISDIR(status.st_mode);
    struct stat target;
    char *parents[] = {path_parent(source), path_parent(path)};
    bool is_one_system = stat(from ? from : parents[0], &status) == 0 &&
                         stat(to ? to : parents[1], &target) == 0 && status.st_dev == target.st_dev;
    free(parents[0]);
    free(parents[1]);
    return is_one_system;
}
