/* What a rerun has done to each path, and what it believes it has done. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_JOURNAL_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_JOURNAL_H

#include <sys/stat.h>

#include "launch/sandbox/report.h"

/* PATH is a real one: absolute, with no link above its last name. */
struct entry {
    const char *path;
    bool existed;       /* before the rerun */
    struct stat status; /* if so */
    bool is_given_up;   /* all that is at or below the path in the end is the rerun's */
    bool is_layered;    /* the rerun changes it in an overlay */
    bool was_removed;   /* at some time */
    bool is_claimed;    /* as a temporary name that no other rerun has used */
    struct deed deed;   /* its latest change */

    /* In the view (view.h), of PATH as a name. */
    bool is_diverted;
    const char *file; /* that it then leads to, or NULL */

    /* In the view, of the file that is really at PATH. */
    const char *name;     /* that it has been moved to, or NULL */
    const char *stand_in; /* a regular file's copy, which takes its changes; or NULL */
    mode_t mode;          /* a folder's */
};

/* Zero-initialise it, but for the request. */
struct journal {
    const struct sandbox_request *request;
    const char *layered_root; /* the root as the rerun sees it, if it has overlays */
    VEC(struct entry *) entries;
    struct map by_path;
    struct map pinned; /* the paths that the view rests on; empty while it shows what is real */
    const char *stash;
    size_t stashed;
    bool holds_lock;
    bool changes_files;  /* the rerun has removed or replaced a file, be it its own */
    unsigned separation; /* enum separation */
    bool shares;         /* a file or an address, through which it could meet another rerun */
    struct arena arena;
};

struct entry *journal_entry(struct journal *journal, const char *path);

/* As that, but it adds none. */
struct entry *journal_find(const struct journal *journal, const char *path);

/* The entry of a file that the rerun is to change in an overlay, or NULL if it is a new one. */
struct entry *journal_layered_entry(struct journal *journal, const char *path);

/* The rerun is about to use what another could. False if it must be cut short instead. */
bool journal_share(struct journal *journal);

static inline bool journal_is_cut_short(const struct journal *journal)
{
    return journal->shares && journal->request->has_company &&
           journal->separation == SEPARATION_WATCHED;
}

/* As journal_share(), before looking at real files for the sake of changing any. */
bool journal_take_turn(struct journal *journal);

/* Make PATH, where nothing is, a name that only this rerun uses. False if it cannot be one. */
bool journal_claim(struct journal *journal, const char *path);

/* PATH or a folder above it, where all is the rerun's own; or NULL. */
const char *journal_owner(const struct journal *journal, const char *path);

/* Make PATH, where nothing is yet, the rerun's own. */
void journal_give_up(struct journal *journal, const char *path);

/* A private folder that goes when the journal is closed. NULL with errno set. */
const char *journal_stash(struct journal *journal);

/* A path in that folder where nothing is yet, with the last name of LIKE: a lock on a file is known
 * by that. The stash must have been made. */
const char *journal_stash_path(struct journal *journal, const char *like);

/* Once no process of the rerun is left: remove all that is its own, and free JOURNAL. */
void journal_close(struct journal *journal, struct sandbox_report *report);

#endif
