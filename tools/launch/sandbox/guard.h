/* Decides what becomes of each call by which a rerun would change a file. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_GUARD_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_GUARD_H

#include "launch/sandbox/journal.h"
#include "trace/question.h"

struct change {
    enum change_kind kind;
    const char *path;   /* these two are as journal_entry() takes them */
    const char *source; /* of the last three kinds */
    bool is_layered;    /* it cannot reach a real file */
    int flags;          /* as for open(); O_EXCL also for a rename that may replace nothing */
    mode_t mode;

    /* Who makes the call, as in struct deed. It is asked only where that may matter. */
    uint64_t (*actor)(const struct change *change);
};

enum answer_kind {
    ANSWER_GO_ON,
    ANSWER_RETURN,  /* without making the call */
    ANSWER_REDIRECT /* make it on the stand-in */
};

struct answer {
    enum answer_kind kind;
    int error; /* ANSWER_RETURN: an errno, or 0 to pretend that it worked */
    const char *stand_in;
};

struct answer guard_answer(struct journal *journal, const struct change *change);

/* CHANGE as it is made now. */
struct deed guard_deed(const struct change *change);

#endif
