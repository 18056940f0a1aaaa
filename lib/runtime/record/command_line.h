/* The root command, as the trace stores it. */
#ifndef ENVRACE_RUNTIME_RECORD_COMMAND_LINE_H
#define ENVRACE_RUNTIME_RECORD_COMMAND_LINE_H

#include "runtime/core/text.h"

/* Add ARGUMENTS, quoted for a shell. What follows NAME=, and the longer values of ENVIRONMENT
 * wherever they appear, become "***". */
void command_line_describe(struct text *text, char *const *arguments, char *const *environment);

#endif
