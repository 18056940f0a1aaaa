/* Telling `envrace run` what must not go to disk. Does nothing unless ENVRACE_TOOL is set. */
#ifndef ENVRACE_RUNTIME_CORE_TOOL_LINK_H
#define ENVRACE_RUNTIME_CORE_TOOL_LINK_H

#include <stdbool.h>

#include <stdint.h>

/* Remember how this process was started, before it can change any of that. */
void tool_link_start(void);

/* Whether `envrace run` will rerun this process, or is rerunning it. */
bool tool_link_has_reruns(void);

/* Hand that over, so that the process can be started again. */
void tool_link_send_launch(void);

/* Hand over a written value, so that it can be masked in a test's failure message, and be known
 * again in another run. */
void tool_link_send_value(const char *name, const char *value, uint64_t fingerprint);

/* Say that the plan with KEY has nothing more to force. */
void tool_link_send_reached(uint32_t key);

#endif
