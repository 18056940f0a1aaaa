/* The keeper's end of the library's watch; see trace/question.h. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_QUESTIONS_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_QUESTIONS_H

#include "launch/sandbox/sandbox.h"

/* Make that the watch of SANDBOX, before its command is forked. */
bool questions_listen(struct sandbox *sandbox, struct error *error);

#endif
