/* Defaults for the options, from [workspace.metadata.envrace] and [package.metadata.envrace]. */
#ifndef ENVRACE_TOOLS_OPTIONS_SETTINGS_H
#define ENVRACE_TOOLS_OPTIONS_SETTINGS_H

#include "options/options.h"

/* Put the project's settings for SUBCOMMAND, a FOR_ constant, in front of the flags in
 * options.given, less those that a flag replaces. Their values live in ARENA. */
bool settings_add(struct options *options, unsigned subcommand, struct arena *arena,
                  struct error *error);

#endif
