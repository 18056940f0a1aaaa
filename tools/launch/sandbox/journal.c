#include "launch/sandbox/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file_times.h"
#include "launch/sandbox/trees.h"
#include "trace/hash.h"

/* ---- Entries ---- */

struct entry *journal_find(const struct journal *journal, const char *path)
{
    return map_get(&journal->by_path, path, strlen(path));
}

/* The outermost entry at or above PATH that has been given up, or NULL. */
static const struct entry *given_up_at(const struct journal *journal, const char *path)
{
    for (size_t length = 1; path[length - 1]; length++) {
        const struct entry *above =
            !path[length] || path[length] == '/' ? map_get(&journal->by_path, path, length) : NULL;
        if (above && above->is_given_up)
            return above;
    }
    return NULL;
}

const char *journal_expendable(const struct journal *journal, const char *path)
{
    const struct entry *top = given_up_at(journal, path), *own = journal_find(journal, path);
    bool is_saved_file = own && own->is_saved && !S_ISDIR(own->status.st_mode);
    bool is_stand_in = journal->stash && path_is_within(path, journal->stash);
    return top ? top->path : is_saved_file || is_stand_in ? path : NULL;
}

static enum origin origin_of(const struct sandbox_request *request, const char *path,
                             struct stat *status)
{
    if (lstat(path, status) != 0)
        return errno == ENOENT || errno == ENOTDIR ? ORIGIN_NONE : ORIGIN_KEPT;
    return usual_files_hold(request->usual, path, status) && !path_is_within(path, request->scratch)
               ? ORIGIN_USUAL
               : ORIGIN_KEPT;
}

static struct entry *add_entry(struct journal *journal, const char *path, bool is_layered)
{
    struct entry *known = journal_find(journal, path), entry = {.is_layered = is_layered};
    /* What was not there may have been made since, by a server that the test has asked. */
    if (known && known->origin == ORIGIN_NONE && !known->is_given_up) {
        known->origin = origin_of(journal->request, path, &known->status);
        known->mode = known->status.st_mode;
    }
    if (known)
        return known;
    entry.origin = origin_of(journal->request, path, &entry.status);
    if (is_layered && entry.origin == ORIGIN_NONE)
        return NULL;
    entry.path = arena_text(&journal->arena, path);
    entry.mode = entry.status.st_mode;
    VEC_PUSH(journal->entries, arena_copy(&journal->arena, &entry, 1, sizeof entry));
    return *map_place(&journal->by_path, path, strlen(path)) = VEC_LAST(journal->entries);
}

/* Two reruns that changed real files at once would each put back the other's changes. The lock
 * goes with this process. */
static void take_turn(struct journal *journal)
{
    const char *path = arena_format(&journal->arena, "%s/journal.lock", journal->request->scratch);
    flock(open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR), LOCK_EX);
    journal->holds_lock = true;
}

struct entry *journal_entry(struct journal *journal, const char *path, bool is_layered)
{
    if (given_up_at(journal, path))
        return NULL;
    if (!is_layered) {
        if (!journal->holds_lock)
            take_turn(journal);
        /* The change may move its folder's time, which tells whether that is usual. */
        char *parent = path_parent(path);
        add_entry(journal, *parent ? parent : "/", false);
        free(parent);
    }
    return add_entry(journal, path, is_layered);
}

/* ---- Copies ---- */

const char *journal_stash(struct journal *journal)
{
    if (!journal->stash)
        journal->stash =
            mkdtemp(arena_format(&journal->arena, "%s/stash-XXXXXX", journal->request->scratch));
    return journal->stash;
}

static const char *name_copy(struct journal *journal)
{
    return journal_stash(journal)
               ? arena_format(&journal->arena, "%s/%zu", journal->stash, ++journal->copies)
               : NULL;
}

static bool copy_link(const char *from, const char *to)
{
    char target[PATH_MAX] = {0};
    return readlink(from, target, sizeof target - 1) > 0 && symlink(target, to) == 0;
}

bool journal_save(struct journal *journal, struct entry *entry)
{
    if (!entry || entry->origin == ORIGIN_NONE || entry->is_saved)
        return true;
    mode_t mode = entry->status.st_mode;
    if (entry->origin == ORIGIN_KEPT || entry->was_removed)
        return false;
    if (S_ISREG(mode) || S_ISLNK(mode)) {
        const char *copy = name_copy(journal);
        if (!copy || !(S_ISLNK(mode) ? copy_link : file_copy)(entry->path, copy)) {
            entry->origin = ORIGIN_KEPT;
            return false;
        }
        entry->copy = copy;
    }
    return entry->is_saved = true;
}

static bool save_path(void *journal, const char *path)
{
    return journal_save_tree(journal, journal_entry(journal, path, false));
}

bool journal_save_tree(struct journal *journal, struct entry *entry)
{
    return journal_save(journal, entry) &&
           (!entry || entry->origin == ORIGIN_NONE || !S_ISDIR(entry->status.st_mode) ||
            folder_all(entry->path, save_path, journal));
}

const char *journal_stand_in(struct journal *journal, struct entry *entry, bool starts_empty)
{
    if (entry->copy)
        return entry->copy;
    const char *copy = name_copy(journal);
    if (!copy || !file_copy(starts_empty ? "/dev/null" : entry->path, copy))
        return NULL;
    return entry->copy = copy;
}

/* ---- Damage ---- */

static bool has_content(mode_t mode)
{
    return S_ISREG(mode) || S_ISLNK(mode);
}

/* Whether the rerun sees the kept ENTRY other than it really is. */
static bool is_damaged(struct journal *journal, const struct entry *entry, bool *is_removed)
{
    struct stat seen = {.st_mode = entry->mode};
    const char *content = entry->copy;
    *is_removed = entry->is_gone;
    if (entry->is_layered) {
        content = arena_format(&journal->arena, "%s%s", journal->layered_root, entry->path);
        *is_removed = lstat(content, &seen) != 0 && errno != EACCES;
    }
    return *is_removed || seen.st_mode != entry->status.st_mode ||
           (content && has_content(seen.st_mode) && !files_are_equal(entry->path, content));
}

/* The outermost folder that went with ENTRY, even if the rerun then made it anew; or NULL. */
static const struct entry *removed_folder(const struct journal *journal, const struct entry *entry)
{
    const struct entry *folder = NULL;
    for (const struct entry *above = entry; above;) {
        char *parent = path_parent(above->path);
        above = journal_find(journal, parent);
        free(parent);
        above = above && above->was_removed ? above : NULL;
        folder = above ? above : folder;
    }
    return folder;
}

static void find_damage(struct journal *journal, struct sandbox_report *report)
{
    struct map told = {0};
    VEC_EACH (each, journal->entries) {
        const struct entry *entry = *each;
        bool is_removed;
        if ((entry->origin != ORIGIN_KEPT && !(entry->is_gone && !entry->is_layered)) ||
            !entry->deed.time || path_is_within(entry->path, journal->request->scratch) ||
            !is_damaged(journal, entry, &is_removed))
            continue;
        const struct entry *folder = removed_folder(journal, entry);
        entry = folder ? folder : entry;
        void **was_told = map_place(&told, &entry, sizeof entry);
        if (!*was_told)
            VEC_PUSH(report->damage, (struct damage){{arena_text(&report->arena, entry->path),
                                                      is_removed || folder},
                                                     entry->deed});
        *was_told = report;
    }
    map_free(&told);
}

/* ---- Undoing ---- */

static bool restore_content(const struct entry *entry)
{
    const char *path = entry->path;
    mode_t mode = entry->status.st_mode;
    struct stat now;
    bool exists = lstat(path, &now) == 0;
    if (S_ISREG(mode))
        return files_are_equal(entry->copy, path) ||
               ((!exists || now.st_mode & S_IWUSR || chmod(path, S_IRUSR | S_IWUSR) == 0) &&
                file_copy(entry->copy, path));
    if (exists)
        return true;
    if (S_ISLNK(mode))
        return copy_link(entry->copy, path);
    if (S_ISDIR(mode))
        return mkdir(path, S_IRWXU) == 0;
    /* A socket's name is of no use once it has been removed. */
    return mknod(path, mode, entry->status.st_rdev) == 0 || S_ISSOCK(mode);
}

static void restore_attributes(const struct entry *entry)
{
    const struct stat *before = &entry->status;
    struct stat now;
    if (lstat(entry->path, &now) != 0)
        return;
    if (now.st_uid != before->st_uid || now.st_gid != before->st_gid)
        (void)!lchown(entry->path, before->st_uid, before->st_gid);
    if (!S_ISLNK(before->st_mode))
        chmod(entry->path, before->st_mode & ALLPERMS);
    struct file_times times = file_times_of(before);
    utimensat(AT_FDCWD, entry->path, (struct timespec[]){times.accessed, times.modified},
              AT_SYMLINK_NOFOLLOW);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp((*(struct entry *const *)left)->path, (*(struct entry *const *)right)->path);
}

static void note_trouble(struct sandbox_report *report, const char *verb, const struct entry *entry)
{
    if (!report->trouble)
        report->trouble = arena_format(&report->arena, "cannot %s %s after a rerun: %s", verb,
                                       entry->path, strerror(errno));
}

/* A folder comes before what it holds, so it is opened first and gets its attributes last. */
static void undo(struct journal *journal, struct sandbox_report *report)
{
    VEC_EACH (entry, journal->entries) {
        if ((*entry)->is_saved && S_ISDIR((*entry)->status.st_mode) && !(*entry)->is_given_up)
            chmod((*entry)->path, ((*entry)->status.st_mode & ALLPERMS) | S_IRWXU);
        if ((*entry)->is_given_up && !tree_remove((*entry)->path))
            note_trouble(report, "remove", *entry);
    }
    VEC_EACH (entry, journal->entries) {
        if ((*entry)->is_saved && !restore_content(*entry))
            note_trouble(report, "put back", *entry);
    }
    for (size_t i = journal->entries.count; i-- > 0;) {
        const struct entry *entry = journal->entries.items[i];
        if (entry->is_saved)
            restore_attributes(entry);
        if (entry->origin == ORIGIN_USUAL)
            VEC_PUSH(report->usual, hash_text(entry->path));
    }
}

void journal_close(struct journal *journal, struct sandbox_report *report)
{
    report->changes_files = journal->changes_files;
    VEC_SORT(journal->entries, compare_paths);
    find_damage(journal, report);
    undo(journal, report);
    if (journal->stash)
        tree_remove(journal->stash);
    VEC_FREE(journal->entries);
    map_free(&journal->by_path);
    arena_free(&journal->arena);
}
