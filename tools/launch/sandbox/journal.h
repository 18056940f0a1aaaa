/* What each path that a rerun goes to change was like before, and how to put it back. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_JOURNAL_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_JOURNAL_H

#include <sys/stat.h>

#include "launch/sandbox/report.h"

enum origin {
    ORIGIN_NONE,  /* nothing was there */
    ORIGIN_USUAL, /* the recording changed it too, so it is saved, changed and put back */
    ORIGIN_KEPT   /* the real file is never touched */
};

struct entry {
    const char *path;
    enum origin origin;
    struct stat status;
    const char *copy; /* of a usual file, its backup; of a kept one, its stand-in; or NULL */
    bool is_saved;
    bool is_given_up; /* all that is at or below the path in the end is the rerun's */
    bool is_layered;  /* the rerun changes it in an overlay */

    /* What the rerun believes of a file that it was not allowed to change. */
    bool is_gone;
    bool was_removed;
    mode_t mode;

    struct deed deed; /* its latest change */
};

/* Zero-initialise it, but for the request. */
struct journal {
    const struct sandbox_request *request;
    const char *layered_root; /* the root as the rerun sees it, if it has overlays */
    VEC(struct entry *) entries;
    struct map by_path;
    const char *stash;
    size_t copies;
    bool holds_lock;
    bool changes_files; /* the rerun has removed or replaced a file, be it its own */
    struct arena arena;
};

/* NULL if the rerun may do as it likes there. PATH is absolute, with no link above its last name.
 */
struct entry *journal_entry(struct journal *journal, const char *path, bool is_layered);

/* As that, but it adds none. */
struct entry *journal_find(const struct journal *journal, const char *path);

/* PATH or a folder above it, where nothing at or below that can be lost; or NULL. */
const char *journal_expendable(const struct journal *journal, const char *path);

/* A private folder that goes when the journal is closed. NULL with errno set. */
const char *journal_stash(struct journal *journal);

/* Make ready to undo a change of ENTRY's content or attributes. False if it must not be made. */
bool journal_save(struct journal *journal, struct entry *entry);

/* The same for its removal or replacement, with all that is below it. Then give it up. */
bool journal_save_tree(struct journal *journal, struct entry *entry);

/* The private file that takes the writes to a kept ENTRY. NULL with errno set. */
const char *journal_stand_in(struct journal *journal, struct entry *entry, bool starts_empty);

/* Once no process of the rerun is left: find the damage, undo all changes, and free JOURNAL. */
void journal_close(struct journal *journal, struct sandbox_report *report);

#endif
