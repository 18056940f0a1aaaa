/* What the user's command tells cargo. One that hides cargo in a script tells nothing. */
#ifndef ENVRACE_TOOLS_FIX_CARGO_COMMAND_H
#define ENVRACE_TOOLS_FIX_CARGO_COMMAND_H

#include "base/base.h"

/* How many words start cargo, with its +toolchain; 0 if COMMAND is not cargo. */
size_t cargo_command_start(char *const *command);

/* Whether OPTION comes before any `--`. */
bool cargo_command_has(char *const *command, const char *option);

/* The value of --manifest-path, or NULL. */
const char *cargo_command_manifest(char *const *command);

/* COMMAND, but if it is `cargo test`, a failing test no longer keeps later binaries from running.
 */
char *const *cargo_command_keep_going(struct arena *arena, char *const *command);

#endif
