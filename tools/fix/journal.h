/*
 * A file in the workspace's root that says how to take back a patch that is not proved yet. It is
 * written before any source is, so whoever finds it can undo what a killed `fix` has left.
 */
#ifndef ENVRACE_TOOLS_FIX_JOURNAL_H
#define ENVRACE_TOOLS_FIX_JOURNAL_H

#include "patch/rust/source_file.h"

/* One source that is about to go from BEFORE to AFTER. */
struct journal_entry {
    const struct source_file *source;
    const char *before;
    const char *after;
};

typedef VEC(struct journal_entry) journal_entries;

bool journal_write(const char *root, const journal_entries *entries, struct error *error);

/*
 * Give each source its original text, unless someone else has edited it, and remove the journal.
 * Adds to RESTORED how many had to be written. After a failure the journal stays.
 */
bool journal_take_back(const char *root, size_t *restored, struct error *error);

bool journal_remove(const char *root, struct error *error);

#endif
