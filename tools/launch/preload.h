/* Getting the library into a command. */
#ifndef ENVRACE_TOOLS_LAUNCH_PRELOAD_H
#define ENVRACE_TOOLS_LAUNCH_PRELOAD_H

#include "launch/environment.h"

/* The absolute path of the library that belongs to this tool: $ENVRACE_LIBRARY, the one inside it,
 * the one beside it, or the installed one. The caller frees it. */
char *preload_find_library(const char *scratch, struct error *error);

/*
 * Make COMMAND load the library when started with ENVIRONMENT, keeping the user's other preloads.
 * SCRATCH is a private folder that outlives the command.
 */
bool preload_arrange(struct environment *environment, char *const *command, const char *scratch,
                     struct error *error);

/* Why the library did not attach to COMMAND, and the cure. The caller frees it. */
char *preload_explain_absence(char *const *command);

/* A path for the loader's list that outlasts this process, or NULL. The caller frees it. */
char *preload_lasting_entry(struct error *error);

#endif
