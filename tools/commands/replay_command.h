/* The command that a recording ran, for a replay that is given none. */
#ifndef ENVRACE_TOOLS_COMMANDS_REPLAY_COMMAND_H
#define ENVRACE_TOOLS_COMMANDS_REPLAY_COMMAND_H

#include "analysis/model/model.h"

/*
 * The words that lead to IMAGE with least else, and the working folder changed to the recorded one.
 * They live as long as its model. NULL, with the cause, if the trace does not tell.
 */
char *const *replay_command_restore(const struct image *image, struct error *error);

#endif
