/* What questions.c needs from an OS, about the process that asks. Each has it in platform/. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_ASKER_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_ASKER_H

#include "launch/sandbox/sandbox.h"
#include "launch/sandbox/target.h"

struct asker {
    pid_t process; /* as the keeper numbers it */
    pid_t task;    /* whose working folder and descriptors are meant */
};

struct asker asker_identify(int connection, const struct question *question);

/* Where TEXT leads from its descriptor BASE, or AT_FDCWD. Returns 0, or the call's errno. */
int asker_resolve(const struct sandbox *sandbox, struct asker asker, int base, const char *text,
                  bool follows_link, struct target *target);

/* Where walls must be told of each change that goes on: what opens them for PATH, and for nothing
 * that the journal could not put back. False if there is no such grant. */
bool asker_admit(const struct journal *journal, const char *path, char grant[QUESTION_GRANT_BYTES]);

#endif
