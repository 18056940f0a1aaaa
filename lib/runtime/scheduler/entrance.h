#ifndef ENVRACE_RUNTIME_SCHEDULER_ENTRANCE_H
#define ENVRACE_RUNTIME_SCHEDULER_ENTRANCE_H

#include <stdbool.h>

/* Whether this process is the tool, standing in for one that has moved into a sandbox. */
bool entrance_is_this_process(void);

/* Start this process anew in a sandbox, if the tool wants it in one. False if it is left outside
 * one that the tool has set up, where no order may be forced. */
bool entrance_pass(void);

#endif
