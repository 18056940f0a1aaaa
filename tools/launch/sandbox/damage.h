/* Finding what a rerun would have done to files that a plain run leaves alone. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_DAMAGE_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_DAMAGE_H

#include "launch/sandbox/journal.h"

/* Once no process of the rerun is left. REPORT also gets the usual files that it met. */
void damage_find(struct journal *journal, struct sandbox_report *report);

#endif
