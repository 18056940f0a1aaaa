/* `go test` as it must be run to be checked. */
#ifndef ENVRACE_TOOLS_LAUNCH_GO_TEST_H
#define ENVRACE_TOOLS_LAUNCH_GO_TEST_H

#include "launch/preload.h"

/*
 * COMMAND itself unless it is `go test`. That gets flags, in ARENA, against a cached result, a
 * stripped binary and a deleted one; ENVIRONMENT is changed so that the binary is left in SCRATCH.
 */
char *const *go_test_arrange(struct arena *arena, char *const *command,
                             struct environment *environment, const char *scratch);

#endif
