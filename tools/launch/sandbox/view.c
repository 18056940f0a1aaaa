#include "launch/sandbox/view.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file_times.h"
#include "launch/sandbox/trees.h"

enum {
    MOST_LINKS = 40
};

bool view_pins(const struct journal *journal, const char *path)
{
    return map_get(&journal->pinned, path, strlen(path));
}

const char *view_file(const struct journal *journal, const char *name)
{
    const struct entry *entry = journal_find(journal, name);
    return entry && entry->is_diverted ? entry->file : name;
}

const char *view_place(const struct journal *journal, const char *file)
{
    const struct entry *entry = file ? journal_find(journal, file) : NULL;
    return entry && entry->stand_in ? entry->stand_in : file;
}

bool view_has(const struct journal *journal, const char *name, struct stat *status)
{
    const char *place = view_place(journal, view_file(journal, name));
    return place && lstat(place, status) == 0;
}

/* ---- Changing it ---- */

static void pin(struct journal *journal, const char *path)
{
    for (size_t length = 1; path[length - 1]; length++) {
        if (length == 1 || !path[length] || path[length] == '/')
            *map_place(&journal->pinned, path, length) = journal;
    }
}

struct entry *view_divert(struct journal *journal, const char *name, const char *file)
{
    struct entry *entry = journal_entry(journal, name);
    struct entry *former = entry->file ? journal_find(journal, entry->file) : NULL;
    if (former && former->name == entry->path)
        former->name = NULL;
    entry->is_diverted = !file || strcmp(file, name) != 0;
    entry->file = NULL;
    pin(journal, name);
    if (file) {
        struct entry *shown = journal_entry(journal, file);
        shown->name = entry->is_diverted ? entry->path : NULL;
        entry->file = shown->path;
        pin(journal, file);
    }
    return entry;
}

bool view_copy(struct journal *journal, struct entry *file, bool starts_empty)
{
    if (file->stand_in)
        return true;
    const char *copy = journal_stash_path(journal, file->path);
    struct file_times times = file_times_of(&file->status);
    if (!file_copy(starts_empty ? "/dev/null" : file->path, copy))
        return false;
    (void)!chown(copy, file->status.st_uid, file->status.st_gid);
    chmod(copy, file->status.st_mode & ALLPERMS);
    utimensat(AT_FDCWD, copy, (struct timespec[]){times.accessed, times.modified}, 0);
    file->stand_in = copy;
    pin(journal, file->path);
    return true;
}

/* ---- Following a path ---- */

struct walk {
    const struct journal *journal;
    char folder[PATH_MAX]; /* the real one reached so far; "" for the root */
    char text[2 * PATH_MAX];
    int links;
};

static void leave_folder(struct walk *walk)
{
    const struct entry *entry = journal_find(walk->journal, walk->folder);
    if (entry && entry->name)
        snprintf(walk->folder, PATH_MAX, "%s", entry->name);
    if (*walk->folder)
        *strrchr(walk->folder, '/') = '\0';
}

/* *REST is what follows LINK, and is moved on. */
static int follow(struct walk *walk, const char *link, char **rest)
{
    char text[sizeof walk->text];
    ssize_t size = readlink(link, text, PATH_MAX);
    if (size < 0 || ++walk->links > MOST_LINKS)
        return size < 0 ? errno : ELOOP;
    size_t room = sizeof text - (size_t)size;
    if ((size_t)snprintf(text + size, room, "%s%s", *rest ? "/" : "", *rest ? *rest : "") >= room)
        return ENAMETOOLONG;
    *rest = memcpy(walk->text, text, strlen(text) + 1);
    if (*text == '/')
        *walk->folder = '\0';
    return 0;
}

static int step(struct walk *walk, const char *name, char **rest, bool follows_link,
                struct target *target)
{
    if (snprintf(target->path, PATH_MAX, "%s/%s", walk->folder, name) >= PATH_MAX)
        return ENAMETOOLONG;
    const char *place = view_place(walk->journal, view_file(walk->journal, target->path));
    bool is_last = !*rest || !(*rest)[strspn(*rest, "/")];
    struct stat status;
    target->is_diverted |= place != target->path;
    if (!place || lstat(place, &status) != 0)
        return place && errno != ENOENT ? errno : is_last ? 0 : ENOENT;
    if (S_ISLNK(status.st_mode) && (follows_link || !is_last))
        return follow(walk, place, rest);
    if (!is_last)
        snprintf(walk->folder, PATH_MAX, "%s", place);
    return is_last || S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
}

int view_walk(const struct journal *journal, const char *folder, const char *text,
              bool follows_link, struct target *target)
{
    struct walk walk = {.journal = journal};
    snprintf(walk.folder, sizeof walk.folder, "%s", *text == '/' || !folder[1] ? "" : folder);
    snprintf(walk.text, sizeof walk.text, "%s", text);
    *target = (struct target){.path = "/", .location = LOCATION_REAL};
    int error = 0;
    for (char *rest = walk.text, *name; !error && (name = strsep(&rest, "/"));) {
        if (!*name)
            continue;
        /* /proc and /dev/fd mean something else to this process than to the one that asks. */
        if ((target->is_lost = !strcmp(walk.folder, "/proc") || !strcmp(walk.folder, "/dev/fd")))
            return 0;
        if (strcmp(name, "..") == 0)
            leave_folder(&walk);
        if ((target->is_itself = path_ends_in_no_name(name)))
            snprintf(target->path, PATH_MAX, "%s", *walk.folder ? walk.folder : "/");
        else
            error = step(&walk, name, &rest, follows_link, target);
    }
    return error;
}
