#include "launch/sandbox/damage.h"

#include <errno.h>
#include <string.h>

#include "launch/sandbox/trees.h"
#include "launch/sandbox/view.h"

enum fate {
    FATE_INTACT,
    FATE_CHANGED,
    FATE_REMOVED
};

/* SEEN describes PLACE, which the rerun has for the real file at PATH. */
static enum fate compare(const char *path, const char *place, const struct stat *seen)
{
    struct stat real;
    bool has_content = S_ISREG(seen->st_mode) || S_ISLNK(seen->st_mode);
    bool differs = lstat(path, &real) == 0 && (seen->st_mode != real.st_mode ||
                                               (has_content && !files_are_equal(path, place)));
    if (!differs)
        return FATE_INTACT;
    return S_ISDIR(real.st_mode) && !S_ISDIR(seen->st_mode) ? FATE_REMOVED : FATE_CHANGED;
}

static enum fate fate_in_overlay(struct journal *journal, const char *path)
{
    const char *place = arena_format(&journal->arena, "%s%s", journal->layered_root, path);
    struct stat seen;
    if (lstat(place, &seen) != 0)
        return errno == EACCES ? FATE_INTACT : FATE_REMOVED;
    return compare(path, place, &seen);
}

static bool is_intact_in_view(void *journal, const char *path);

static enum fate fate_in_view(struct journal *journal, const char *path)
{
    struct target name;
    struct stat seen, real;
    if (view_walk(journal, "/", path, false, &name) || !view_has(journal, name.path, &seen))
        return name.is_diverted ? FATE_REMOVED : FATE_INTACT;
    const char *place = view_place(journal, view_file(journal, name.path));
    const struct entry *entry = journal_find(journal, place);
    bool is_real = strcmp(place, path) == 0;
    if (!S_ISDIR(seen.st_mode) || lstat(path, &real) != 0 || !S_ISDIR(real.st_mode))
        return is_real ? FATE_INTACT : compare(path, place, &seen);
    if (entry && entry->existed)
        seen.st_mode = entry->mode;
    return is_real || folder_all(path, is_intact_in_view, journal) ? compare(path, place, &seen)
                                                                   : FATE_REMOVED;
}

static bool is_intact_in_view(void *journal, const char *path)
{
    return journal_owner(journal, path) || fate_in_view(journal, path) == FATE_INTACT;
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

static bool is_usual(const struct journal *journal, const struct entry *entry, enum usual_fate fate,
                     struct sandbox_report *report)
{
    bool holds = usual_files_hold(journal->request->usual, entry->path, &entry->status, fate);
    if (holds)
        VEC_PUSH(report->usual, usual_files_hash(entry->path, fate));
    return holds;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp((*(struct entry *const *)left)->path, (*(struct entry *const *)right)->path);
}

void damage_find(struct journal *journal, struct sandbox_report *report)
{
    struct map told = {0};
    VEC_SORT(journal->entries, compare_paths);
    VEC_EACH (each, journal->entries) {
        const struct entry *entry = *each;
        if (!entry->existed || !entry->deed.time ||
            path_is_within(entry->path, journal->request->scratch))
            continue;
        bool may_change = is_usual(journal, entry, USUALLY_CHANGED, report);
        if (is_usual(journal, entry, USUALLY_MADE, report) || entry->is_given_up)
            continue;
        enum fate fate = (entry->is_layered ? fate_in_overlay : fate_in_view)(journal, entry->path);
        if (fate == FATE_INTACT || (fate == FATE_CHANGED && may_change))
            continue;
        const struct entry *folder = removed_folder(journal, entry);
        entry = folder ? folder : entry;
        bool is_removed = fate == FATE_REMOVED || folder ||
                          (entry->was_removed && S_ISDIR(entry->status.st_mode));
        void **was_told = map_place(&told, &entry, sizeof entry);
        if (!*was_told)
            VEC_PUSH(report->damage,
                     (struct damage){{arena_text(&report->arena, entry->path), is_removed},
                                     entry->deed});
        *was_told = report;
    }
    map_free(&told);
}
