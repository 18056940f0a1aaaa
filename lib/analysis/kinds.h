/* The names that every stage from the analysis on shares. */
#ifndef ENVRACE_ANALYSIS_KINDS_H
#define ENVRACE_ANALYSIS_KINDS_H

#include <stdbool.h>
#include <stddef.h>

enum race_kind {
    RACE_VALUE,
    RACE_MEMORY,
    RACE_LEAK,
    RACE_INHERIT,
    RACE_CACHED,
    RACE_FORK,
    RACE_DANGLING,
    RACE_KINDS
};

/* Why one trace cannot settle a pair. */
enum doubt {
    DOUBT_NONE,
    DOUBT_OWNER,         /* the lock was held, but perhaps by another party */
    DOUBT_READ_LOCK,     /* it may have been held for reading */
    DOUBT_NOT_A_LOCK,    /* the static may be a counter or a flag */
    DOUBT_SERIAL_KEY,    /* both are #[serial], under keys that are not seen */
    DOUBT_ONCE,          /* the write is inside a Once */
    DOUBT_ATOMICS,       /* the threads may have met in a way that leaves no trace */
    DOUBT_LOCK_ORDER,    /* only a lock that neither held put them in order */
    DOUBT_CHILD,         /* a child may read it unseen */
    DOUBT_EDITED_BUFFER, /* a buffer given to putenv was edited in place */
    DOUBT_CLEANUP,       /* the reader walks the environment first, and may remove leftovers */
    DOUBT_POSSIBLE_READ, /* a walk, a shell, or a child that copies its environment */
    DOUBT_CACHED,        /* the value is read once and kept */
    DOUBT_FIRST_CALLER,  /* a library reads it on a first call, which any test may make */
    DOUBT_WORKER,        /* the thread outlives its test, or serves several */
    DOUBT_SAVES,         /* a leak's reader writes the variable itself afterwards */
    DOUBT_LOCK_SPAN,     /* the lock may be dropped in the middle of the change */
    DOUBT_LIMIT,         /* a limit was reached, so not every pair was judged */
    DOUBT_SPIN,          /* in a rerun, one party seemed to spin until the other was done */
    DOUBT_NAMES,         /* the binary's tests are not all known by their names */
    DOUBT_HOST,          /* the interpreter is of a version that is not known */
    DOUBT_HISTORY,       /* what happened between the two has cycled out of a long run */
    DOUBT_NEW_LIST,      /* the list may be a new one, at the address of one that was freed */
};

enum verdict_kind {
    VERDICT_NONE,
    VERDICT_CONFIRMED,
    VERDICT_GUARDED,
    VERDICT_UNDECIDED,
    VERDICT_UNNOTICED /* only possible reads met the change, and no test failed */
};

/* A failure's proof: runs in the forced order, and controls with the changed values hidden. */
struct trials {
    unsigned forced_runs;
    unsigned forced_failures;
    unsigned control_runs;
    unsigned control_failures;
};

struct damaged_file {
    const char *path;
    bool is_removed; /* or else changed */
};

/* What a test does to files in a forced order, and not in its controls. */
struct damaged_files {
    struct damaged_file *items;
    size_t count;
};

#endif
