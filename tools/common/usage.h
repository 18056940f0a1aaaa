/* What every command says to its user, said in one way. */
#ifndef ENVRACE_TOOLS_COMMON_USAGE_H
#define ENVRACE_TOOLS_COMMON_USAGE_H

#include <getopt.h>

#include "base/base.h"

/* Print "COMMAND: message" on stderr, as inert text. Returns STATUS_TROUBLE. */
int complain(const char *command, const char *format, ...) PRINTF_LIKE(2);

/*
 * The same for OPTION, the '?' or ':' that getopt_long just returned, with a pointer to --help.
 * Start its option string with ':' (after any '+'), so that getopt_long itself stays quiet.
 */
int complain_of_option(const char *command, int option, char *const *argv);

/* getopt_long for a command that takes one word, which goes to *OPERAND, among its options. */
int next_option_around(int argc, char **argv, const struct option *options, const char **operand);

/* Flush stdout. Returns STATUS, or STATUS_TROUBLE with a complaint if anything was not written. */
int finish_stdout(const char *command, int status);

int print_version(const char *command);

#endif
