/* The GitHub workflow that `envrace init` adds. */
#ifndef ENVRACE_TOOLS_COMMANDS_INIT_WORKFLOW_H
#define ENVRACE_TOOLS_COMMANDS_INIT_WORKFLOW_H

#include "base/base.h"

/* ACTION is OWNER/NAME@REF. FOLDER, below the repository's top, is "" for the top itself. */
const char *init_workflow(struct arena *arena, const char *action, const char *folder,
                          char *const *command);

/* COMMAND as a line for a shell. */
const char *init_shell_line(struct arena *arena, char *const *command);

#endif
