/* Finding in the overlays' upper layers the damage that the library's watch did not see. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_SURVEY_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_LINUX_SURVEY_H

#include "launch/sandbox/sandbox.h"

/* Give the journal an entry, with no actor, for each real file that they replace or hide. */
void survey_layers(struct sandbox *sandbox);

#endif
