/* A process that outlives this tool, however that ends, and takes back what the journal lists. */
#ifndef ENVRACE_TOOLS_FIX_WATCHDOG_H
#define ENVRACE_TOOLS_FIX_WATCHDOG_H

#include "base/base.h"

/* There is one at a time. A fatal signal that can be caught now waits for it to finish. */
bool watchdog_start(const char *root, struct error *error);

/* Let it do its work, and wait for that. Does nothing if none was started. */
void watchdog_finish(void);

#endif
