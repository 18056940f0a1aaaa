/* Whether an inherited secret can have found its way into a rerun's output. */
#ifndef ENVRACE_RERUN_MASK_SECRET_READS_H
#define ENVRACE_RERUN_MASK_SECRET_READS_H

#include "rerun/runner.h"

struct secret_read {
    const char *name; /* NULL if there is none */
    bool is_seen;     /* else it is only that some reads could not be seen */
};

/*
 * A variable that may be secret, and whose inherited value any thread or child of EXECUTION has
 * read: statics, other variables and pipes carry it from there to any test. A credential counts
 * too if the program or the failure's MESSAGE holds it. The name is in ARENA.
 */
struct secret_read secret_reads_find(struct arena *arena, const struct execution *execution,
                                     const char *message);

#endif
