/* Whether a [target] table of cargo's configuration is for this machine. */
#ifndef ENVRACE_TOOLS_LAUNCH_CARGO_TARGET_H
#define ENVRACE_TOOLS_LAUNCH_CARGO_TARGET_H

#include <stdbool.h>

/* KEY is a triple or a cfg() expression, and RUNNER_VARIABLE is this machine's
 * CARGO_TARGET_<TRIPLE>_RUNNER. True also where that cannot be told. */
bool cargo_target_may_apply(const char *key, const char *runner_variable);

#endif
