/* Whether a race whose replay no longer brings its parties together has been cured. */
#ifndef ENVRACE_TOOLS_COMMANDS_REPLAY_CURE_H
#define ENVRACE_TOOLS_COMMANDS_REPLAY_CURE_H

#include "analysis/races/race.h"

/* False if NOW is the very program in which RACE was found. */
bool cure_is_possible(const struct race *race, const struct image *now);

/* One order proves nothing, so record COMMAND and settle the whole race anew. Prints as SPEAKER,
 * and returns the exit status, which is clean only for a cure. */
int cure_tell(const char *speaker, const struct race *race, char *const *command, bool sequential);

#endif
