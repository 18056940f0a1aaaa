/* The root command, as the trace stores it. */
#ifndef ENVRACE_RUNTIME_RECORD_COMMAND_LINE_H
#define ENVRACE_RUNTIME_RECORD_COMMAND_LINE_H

#include "runtime/core/text.h"

/*
 * Add ARGUMENTS, quoted for a shell, without any variable's value. A value of ENVIRONMENT becomes
 * "${NAME}", and what follows NAME= becomes "${NAME?}", so that the line runs wherever those are
 * set. What cannot be put so, or does not fit, becomes ***.
 */
void command_line_describe(struct text *text, char *const *arguments, char *const *environment);

#endif
