/*
 * The library's watch: in a sandbox whose kernel cannot stop calls, each hook that would change a
 * file asks the keeper first. It does not depend on the trace, so it also works where nothing is
 * recorded. It takes no lock and keeps nothing between calls, which makes it safe in signal
 * handlers and after a fork.
 */
#ifndef ENVRACE_RUNTIME_CORE_WATCH_H
#define ENVRACE_RUNTIME_CORE_WATCH_H

#include "runtime/core/state.h"
#include "trace/question.h"

struct watched_call {
    enum change_kind kind;
    unsigned flags; /* a set of enum question_flag */
    unsigned mode;  /* as in struct question */
    struct watched_path {
        int base;         /* a descriptor, or AT_FDCWD */
        const char *text; /* NULL for the descriptor itself; may be unreadable */
    } paths[QUESTION_PATHS];

    int result; /* of a call that is not to be made: 0, or -1 with errno set */
    struct exchange *exchange;
};

enum watch_state {
    WATCH_UNKNOWN,
    WATCH_OFF,
    WATCH_ON
};

extern OWN _Atomic int watch_state;

/* Look for a keeper in the environment, unless that has been done. True if there is one. */
bool watch_start(void);

static inline bool watch_is_on(void)
{
    return UNLIKELY(PEEK(watch_state) != WATCH_OFF) && watch_start();
}

/* Whether calls that only look must be asked about too. The watch must be on. */
bool watch_has_view(void);

/* Whether the view lacks NAME, which a listing of the descriptor FOLDER has. Preserves errno. */
bool watch_hides(int folder, const char *name);

/* Whether to make CALL, and then on the texts that it has now. If the keeper cannot be reached,
 * it fails. Either way watch_end() follows, which preserves errno. */
bool watch_begin(struct watched_call *call);
void watch_end(struct watched_call *call);

#endif
