#include "launch/sandbox/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "launch/sandbox/trees.h"

struct entry *journal_find(const struct journal *journal, const char *path)
{
    return map_get(&journal->by_path, path, strlen(path));
}

struct entry *journal_entry(struct journal *journal, const char *path)
{
    struct entry *entry = journal_find(journal, path);
    if (!entry) {
        entry = arena_allocate(&journal->arena, 1, sizeof *entry);
        entry->path = arena_text(&journal->arena, path);
        VEC_PUSH(journal->entries, entry);
        *map_place(&journal->by_path, path, strlen(path)) = entry;
    }
    /* What was not there may have been made since, by another program. */
    if (!entry->existed && !journal_owner(journal, path) && lstat(path, &entry->status) == 0) {
        entry->existed = true;
        entry->mode = entry->status.st_mode;
    }
    return entry;
}

struct entry *journal_layered_entry(struct journal *journal, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return NULL;
    struct entry *entry = journal_entry(journal, path);
    entry->is_layered = true;
    return entry;
}

bool journal_share(struct journal *journal)
{
    journal->shares = true;
    return !journal_is_cut_short(journal);
}

/* Two reruns that made real files at once would each see the other's. The lock goes with this
 * process. */
bool journal_take_turn(struct journal *journal)
{
    if (!journal_share(journal))
        return false;
    if (!journal->holds_lock) {
        char *path = arena_format(&journal->arena, "%s/journal.lock", journal->request->scratch);
        flock(open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR), LOCK_EX);
    }
    return journal->holds_lock = true;
}

bool journal_claim(struct journal *journal, const char *path)
{
    const struct entry *entry = journal_find(journal, path);
    if (entry && entry->is_claimed)
        return true;
    struct used_names *names = journal->request->names;
    if (!names || journal->separation != SEPARATION_WATCHED || !used_names_claim(names, path))
        return false;
    return journal_entry(journal, path)->is_claimed = true;
}

const char *journal_owner(const struct journal *journal, const char *path)
{
    for (size_t length = 1; path[length - 1]; length++) {
        const struct entry *above =
            !path[length] || path[length] == '/' ? map_get(&journal->by_path, path, length) : NULL;
        if (above && above->is_given_up)
            return above->path;
    }
    return NULL;
}

void journal_give_up(struct journal *journal, const char *path)
{
    if (!journal_owner(journal, path))
        journal_entry(journal, path)->is_given_up = true;
}

const char *journal_stash(struct journal *journal)
{
    if (!journal->stash)
        journal->stash =
            mkdtemp(arena_format(&journal->arena, "%s/stash-XXXXXX", journal->request->scratch));
    return journal->stash;
}

const char *journal_stash_path(struct journal *journal, const char *like)
{
    const char *folder =
        arena_format(&journal->arena, "%s/%zu", journal->stash, ++journal->stashed);
    journal_give_up(journal, folder);
    mkdir(folder, S_IRWXU);
    return arena_format(&journal->arena, "%s/%s", folder, path_base(like));
}

void journal_close(struct journal *journal, struct sandbox_report *report)
{
    report->changes_files = journal->changes_files;
    report->shares = journal->shares;
    report->is_cut_short = journal_is_cut_short(journal);
    VEC_EACH (each, journal->entries) {
        const struct entry *entry = *each;
        if (entry->is_given_up && !tree_remove(entry->path) && !report->trouble)
            report->trouble = arena_format(&report->arena, "cannot remove %s after a rerun: %s",
                                           entry->path, strerror(errno));
        if (entry->is_given_up && entry->existed && S_ISSOCK(entry->status.st_mode) &&
            mknod(entry->path, entry->status.st_mode, 0) == 0)
            chmod(entry->path, entry->status.st_mode & ALLPERMS);
    }
    if (journal->stash)
        tree_remove(journal->stash);
    VEC_FREE(journal->entries);
    map_free(&journal->by_path);
    map_free(&journal->pinned);
    arena_free(&journal->arena);
}
