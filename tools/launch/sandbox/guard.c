/*
 * A change to a kept file is only pretended, so that `rm -r` goes on to its top folder and the
 * damage gets that name. It fails where the real call would have failed.
 */
#include "launch/sandbox/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "launch/sandbox/trees.h"

static const struct answer go_on = {ANSWER_GO_ON, 0, NULL};

static struct answer result(int error)
{
    return (struct answer){ANSWER_RETURN, error, NULL};
}

static bool existed(const struct entry *entry)
{
    return entry && entry->origin != ORIGIN_NONE;
}

struct deed guard_deed(const struct change *change)
{
    return (struct deed){change->actor(change), (uint64_t)clock_of_traces()};
}

static void note_removal(struct entry *entry, const struct change *change)
{
    entry->deed = guard_deed(change);
    entry->is_gone = entry->was_removed = true;
    entry->copy = entry->is_saved ? entry->copy : NULL;
}

static struct answer give_up(struct entry *entry)
{
    if (entry)
        entry->is_given_up = true;
    return go_on;
}

static bool is_gone(void *journal, const char *path)
{
    const struct entry *entry = journal_find(journal, path);
    return entry && entry->is_gone;
}

/* Why the caller could not take ENTRY out of its folder, or 0. */
static int removal_error(const struct entry *entry)
{
    if (entry->is_gone)
        return ENOENT;
    char *parent = path_parent(entry->path);
    struct stat folder;
    uid_t user = geteuid();
    int error = 0;
    if (access(parent, W_OK) != 0 || stat(parent, &folder) != 0)
        error = *parent ? errno : EACCES;
    else if (folder.st_mode & S_ISVTX && user && user != folder.st_uid &&
             user != entry->status.st_uid)
        error = EPERM;
    free(parent);
    return error;
}

static struct answer answer_open(struct journal *journal, struct entry *entry,
                                 const struct change *change)
{
    int flags = change->flags;
    if (!existed(entry))
        return flags & O_CREAT ? give_up(entry) : result(ENOENT);
    if (entry->is_gone && !(flags & O_CREAT))
        return result(ENOENT);
    if (!entry->is_gone && flags & O_CREAT && flags & O_EXCL)
        return result(EEXIST);
    if (!entry->is_gone && (!S_ISREG(entry->status.st_mode) || journal_save(journal, entry)))
        return go_on;
    if (!entry->is_gone && !entry->copy && access(entry->path, W_OK) != 0)
        return result(errno);
    const char *stand_in = journal_stand_in(journal, entry, entry->is_gone || flags & O_TRUNC);
    if (!stand_in)
        return result(errno);
    entry->deed = guard_deed(change);
    entry->is_gone = false;
    return (struct answer){ANSWER_REDIRECT, 0, stand_in};
}

static struct answer answer_create(struct entry *entry)
{
    if (!existed(entry))
        return give_up(entry);
    bool was_gone = entry->is_gone;
    entry->is_gone = false;
    return was_gone ? result(0) : go_on;
}

static struct answer answer_attributes(struct journal *journal, struct entry *entry,
                                       const struct change *change)
{
    if (!existed(entry) || entry->is_gone)
        return result(ENOENT);
    if (journal_save(journal, entry))
        return go_on;
    if (change->kind == CHANGE_MODE) {
        if (geteuid() && geteuid() != entry->status.st_uid)
            return result(EPERM);
        entry->mode = (entry->mode & S_IFMT) | (change->mode & ALLPERMS);
        entry->deed = guard_deed(change);
    }
    return result(0);
}

static struct answer answer_removal(struct journal *journal, struct entry *entry,
                                    const struct change *change)
{
    if (!existed(entry))
        return result(ENOENT);
    bool is_folder = S_ISDIR(entry->status.st_mode);
    if (is_folder != (change->kind == CHANGE_RMDIR))
        return go_on; /* to fail as this system makes it */
    int error = removal_error(entry);
    if (!error && is_folder && !folder_all(entry->path, is_gone, journal))
        error = ENOTEMPTY;
    if (error)
        return result(error);
    if (journal_save_tree(journal, entry))
        return give_up(entry);
    note_removal(entry, change);
    return result(0);
}

/* Give TO, which may be NULL, a copy of the source, in place of the file itself. */
static int copy_source(struct journal *journal, const struct entry *from, struct entry *to,
                       const struct change *change)
{
    const char *source = from && from->copy && !from->is_saved ? from->copy : change->source;
    struct stat status;
    if (lstat(source, &status) != 0)
        return errno;
    bool is_free = journal_save_tree(journal, to);
    if (!S_ISREG(status.st_mode)) {
        if (!is_free)
            note_removal(to, change);
        return 0;
    }
    const char *target = is_free ? change->path : journal_stand_in(journal, to, true);
    if (is_free) {
        give_up(to);
        unlink(target);
    } else {
        to->deed = guard_deed(change);
        to->is_gone = false;
    }
    if (!target || !file_copy(source, target))
        return errno;
    return is_free && chmod(target, (from ? from->mode : status.st_mode) & ALLPERMS) ? errno : 0;
}

/* A second name for a file that was there before would let writes reach it unseen. */
static struct answer answer_move(struct journal *journal, struct entry *to,
                                 const struct change *change)
{
    struct entry *from = journal_entry(journal, change->source, false);
    bool is_link = change->kind == CHANGE_LINK;
    struct stat status;
    if (from && (!existed(from) || from->is_gone))
        return result(ENOENT);
    if ((is_link || change->flags & O_EXCL) && !(to && to->is_gone) &&
        lstat(change->path, &status) == 0)
        return result(EEXIST);
    if (strcmp(change->source, change->path) == 0)
        return result(0);
    bool source_is_free = is_link ? !from : journal_save_tree(journal, from);
    if (source_is_free && journal_save_tree(journal, to)) {
        give_up(from);
        return give_up(to);
    }
    if (change->kind == CHANGE_EXCHANGE)
        return result(EINVAL); /* as where it is not supported */
    int error = from && !is_link ? removal_error(from) : 0;
    error = error ? error : existed(to) && !to->is_gone ? removal_error(to) : 0;
    error = error ? error : copy_source(journal, from, to, change);
    if (error || is_link)
        return result(error);
    if (source_is_free) {
        give_up(from);
        tree_remove(change->source);
    } else {
        note_removal(from, change);
    }
    return result(0);
}

/* The overlay will show what became of the file. Only who did it, and whole folders, are noted. */
static void note_layered(struct journal *journal, const char *path, const struct change *change)
{
    struct entry *entry = path ? journal_entry(journal, path, true) : NULL;
    if (!entry || change->kind == CHANGE_ATTRIBUTES || change->kind == CHANGE_CREATE)
        return;
    if (change->kind == CHANGE_UNLINK ||
        (change->kind == CHANGE_RMDIR && folder_all(path, is_gone, journal)))
        entry->is_gone = entry->was_removed =
            S_ISDIR(entry->status.st_mode) == (change->kind == CHANGE_RMDIR);
    if (entry->origin == ORIGIN_KEPT || entry->was_removed)
        entry->deed = guard_deed(change);
}

/* A test that empties the temporary folder must not take these with it. */
static bool is_equipment(const struct journal *journal, const char *path)
{
    for (size_t i = 0; path && i < SANDBOX_PASSAGES; i++) {
        const char *passage = journal->request->passages[i];
        if (passage && strcmp(passage, path) == 0)
            return true;
    }
    return path && journal->stash && path_is_within(path, journal->stash);
}

static bool is_destructive(const struct change *change)
{
    if (change->kind == CHANGE_OPEN)
        return change->flags & O_TRUNC && !path_is_within(change->path, "/dev");
    return change->kind == CHANGE_UNLINK || change->kind == CHANGE_RMDIR ||
           change->kind == CHANGE_RENAME;
}

struct answer guard_answer(struct journal *journal, const struct change *change)
{
    if (is_equipment(journal, change->path) || is_equipment(journal, change->source))
        return change->kind == CHANGE_OPEN ? go_on : result(0);
    journal->changes_files |= is_destructive(change);
    if (change->is_layered) {
        note_layered(journal, change->path, change);
        note_layered(journal, change->source, change);
        return go_on;
    }
    struct entry *entry = journal_entry(journal, change->path, false);
    if (change->source)
        return answer_move(journal, entry, change);
    if (!entry)
        return go_on;
    switch (change->kind) {
    case CHANGE_OPEN:
        return answer_open(journal, entry, change);
    case CHANGE_CREATE:
        return answer_create(entry);
    case CHANGE_MODE:
    case CHANGE_ATTRIBUTES:
        return answer_attributes(journal, entry, change);
    default:
        return answer_removal(journal, entry, change);
    }
}
