/*
 * Only the first round is the user's command as they would run it. Every later run has a patch or
 * another terminal, so its tests run in sandboxes.
 */
#ifndef ENVRACE_TOOLS_FIX_ENCLOSURE_H
#define ENVRACE_TOOLS_FIX_ENCLOSURE_H

#include "launch/sandbox/entrance.h"

/* Zero-initialise it. */
struct enclosure {
    const char *scratch;
    char *const *command;
    struct usual_files usual; /* those of the first round */
};

/* Make ENVIRONMENT that of such a run. The caller frees it, even after a failure. */
bool enclosure_arrange(const struct enclosure *enclosure, struct environment *environment,
                       struct error *error);

#endif
