/* How the library's watch reaches the keeper of its sandbox, under the rules of platform.h. */
#ifndef ENVRACE_RUNTIME_KEEPER_IO_H
#define ENVRACE_RUNTIME_KEEPER_IO_H

#include <stdbool.h>
#include <sys/un.h>

#include "trace/question.h"

/* Signals wait meanwhile: a handler's own question would never be heard behind half of this one. */
bool platform_ask(const struct sockaddr_un *keeper, const struct question *question,
                  struct reply *reply);

bool platform_exists(const char *path);

/* Let this process, and those that it starts from now on, through the walls where GRANT says. */
void platform_take_grant(const char *grant);

#endif
