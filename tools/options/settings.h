/* Defaults for the options, from [workspace.metadata.envrace] and [package.metadata.envrace]. */
#ifndef ENVRACE_TOOLS_OPTIONS_SETTINGS_H
#define ENVRACE_TOOLS_OPTIONS_SETTINGS_H

/* Call COMMAND, the subcommand NAME, with the project's settings put in front of its own flags. */
int settings_run(const char *name, int (*command)(int argc, char **argv), int argc, char **argv);

#endif
