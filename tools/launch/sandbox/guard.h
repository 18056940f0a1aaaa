/* Decides what becomes of each call of a rerun that the watch has stopped. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_GUARD_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_GUARD_H

#include "launch/sandbox/journal.h"
#include "launch/sandbox/target.h"
#include "trace/question.h"

struct change {
    enum change_kind kind;
    struct target to;
    struct target from; /* of the last three kinds */
    int flags;          /* as for open(); O_EXCL also for a rename that may replace nothing */
    mode_t mode;        /* for CHANGE_CREATE, S_IFDIR, S_IFSOCK or 0 */

    /* Who makes the call, as in struct deed. It is asked only where that may matter. */
    uint64_t (*actor)(const struct change *change);
};

enum answer_kind {
    ANSWER_GO_ON,
    ANSWER_RETURN,  /* without making the call */
    ANSWER_REDIRECT /* make it on other paths */
};

struct answer {
    enum answer_kind kind;
    int error;             /* ANSWER_RETURN: an errno, or 0 if the view now shows it as done */
    const char *path;      /* where a call that is made will act; NULL if on no real file */
    const char *source;    /* likewise */
    const char *hindrance; /* as in struct hindrance */
};

struct answer guard_answer(struct journal *journal, const struct change *change);

/* CHANGE as it is made now. */
struct deed guard_deed(const struct change *change);

/* Unless REPORT has one already. WHAT may be NULL, and otherwise lasts as long as REPORT. */
void guard_note_hindrance(struct sandbox_report *report, const struct change *change,
                          const char *what);

#endif
