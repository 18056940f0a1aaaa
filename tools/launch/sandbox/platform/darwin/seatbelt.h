/*
 * The walls on macOS. Seatbelt refuses every change to a file, in the command and in all that it
 * starts, unless the process holds an extension for that path. The keeper issues one only for what
 * the journal will remove or put back, so a program without the library can spoil nothing else.
 */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_DARWIN_SEATBELT_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_PLATFORM_DARWIN_SEATBELT_H

#include "launch/sandbox/request.h"

/* Put the calling process behind them, for good. */
bool seatbelt_enter(const struct sandbox_request *request, struct error *error);

/* The token of an extension for PATH, which need not exist, and for all below it. */
bool seatbelt_issue(const char *path, char *token, size_t size);

#endif
