/*
 * The view is the files as a rerun believes them to be, where no overlay can show it that. It is
 * the real files, with two kinds of exception:
 *
 *   - A name may be diverted: it leads to a file that is really elsewhere, or to none. That is all
 *     there is to removing, renaming or linking a file that was there before.
 *   - A regular file may have a stand-in: a copy in the stash, which is read and changed instead.
 *
 * A diverted name always exists for real too, if only as an empty placeholder. So a listing of the
 * view is a real one, less some names.
 */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_VIEW_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_VIEW_H

#include "launch/sandbox/journal.h"
#include "launch/sandbox/target.h"

static inline bool view_is_real(const struct journal *journal)
{
    return !journal->pinned.count;
}

/* Whether the view rests on what is really at PATH or below it, which must therefore stay. */
bool view_pins(const struct journal *journal, const char *path);

/* The real path of the file that NAME leads to, or NULL if it is diverted to none. */
const char *view_file(const struct journal *journal, const char *name);

/* Where calls on FILE are to be made: at its stand-in, if it has one. NULL for NULL. */
const char *view_place(const struct journal *journal, const char *file);

/* Whether NAME leads to a file, which STATUS then describes. */
bool view_has(const struct journal *journal, const char *name, struct stat *status);

/* Make NAME lead to FILE, which may be NULL. Returns NAME's entry. */
struct entry *view_divert(struct journal *journal, const char *name, const char *file);

/* Give the regular FILE a stand-in, unless it has one. False with errno set. */
bool view_copy(struct journal *journal, struct entry *file, bool starts_empty);

/* Follow TEXT from the real FOLDER. Only if TARGET then is diverted do it and the result, 0 or an
 * errno, mean anything; otherwise TEXT leads where it really does. */
int view_walk(const struct journal *journal, const char *folder, const char *text,
              bool follows_link, struct target *target);

#endif
