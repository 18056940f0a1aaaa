/*
 * Under `envrace replay` and `envrace fix` the user's command builds as usual, and each test
 * process moves into a sandbox as it starts. It does so by running the tool under this name, with
 * its own executable and then its own arguments.
 */
#ifndef ENVRACE_TRACE_ENTRANCE_H
#define ENVRACE_TRACE_ENTRANCE_H

#define ENTRANCE_NAME "envrace-sandbox"

/* The path of a link with that name. */
#define ENTRANCE_VARIABLE "ENVRACE_SANDBOX"

/* The base name of a program that moves in too, though it is no Rust test binary. */
#define ENTRANCE_PROGRAM_VARIABLE "ENVRACE_SANDBOX_PROGRAM"

#endif
