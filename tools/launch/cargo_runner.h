/*
 * A cargo runner that sets the preload variable again, after system programs have dropped it. It is
 * this tool under another name: a shell would drop cargo's DYLD_FALLBACK_LIBRARY_PATH as well.
 */
#ifndef ENVRACE_TOOLS_LAUNCH_CARGO_RUNNER_H
#define ENVRACE_TOOLS_LAUNCH_CARGO_RUNNER_H

#include "launch/environment.h"
#include "launch/system.h"

/*
 * Put into SCRATCH a runner that sets LOADER's variable to PRELOADS, and name it in ENVIRONMENT.
 * A runner from the user's environment is run by it; one that cargo's configuration has for this
 * machine, which would be overridden, is left to run alone.
 */
bool preload_add_runner(const struct system_loader *loader, struct environment *environment,
                        char *const *command, const char *preloads, const char *scratch,
                        struct error *error);

/* For the top of main(). Returns unless this process was started as that runner. */
void cargo_runner_take_over(char **argv);

#endif
