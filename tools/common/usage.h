/* What every command says to its user, said in one way. */
#ifndef ENVRACE_TOOLS_COMMON_USAGE_H
#define ENVRACE_TOOLS_COMMON_USAGE_H

#include "base/base.h"

/* Print "COMMAND: message" on stderr, as inert text. Returns STATUS_TROUBLE. */
int complain(const char *command, const char *format, ...) PRINTF_LIKE(2);

/*
 * From now on, a write to a closed pipe fails and does not end the tool, which may have files to
 * put back. The programs that it starts are not affected.
 */
void survive_closed_pipes(void);

/* Flush stdout. Returns STATUS, or STATUS_TROUBLE with a complaint if output was lost. */
int finish_stdout(const char *command, int status);

int print_version(const char *command);

#endif
