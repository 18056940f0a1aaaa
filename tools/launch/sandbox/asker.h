/* The process whose call has been stopped. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_ASKER_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_ASKER_H

#include "launch/sandbox/sandbox.h"
#include "launch/sandbox/target.h"
#include "trace/question.h"

struct asker {
    pid_t process; /* as the keeper numbers it */
    pid_t task;    /* whose working folder and descriptors are meant */
};

struct asked_path {
    int base; /* a descriptor, or AT_FDCWD */
    const char *text;
    bool follows_link;
    enum change_kind kind; /* with CHANGE_NOTHING it is no file of interest, unless diverted */
};

/* Where PATH leads in the rerun's view. Returns 0, or the call's errno. */
int asker_find(const struct sandbox *sandbox, struct asker asker, struct asked_path path,
               struct target *target);

/* ---- Each OS has these in platform/ ---- */

struct asker asker_identify(int connection, const struct question *question);

/* The real path of its descriptor BASE, or for AT_FDCWD of its working folder. False if none. */
bool asker_base(struct asker asker, int base, char path[PATH_MAX]);

/* Where TEXT really leads from BASE. Returns 0, or the call's errno. */
int asker_resolve(const struct sandbox *sandbox, struct asker asker, int base, const char *text,
                  bool follows_link, struct target *target);

/* Where walls must be told of each change that goes on: what opens them at PATH, if that is the
 * rerun's own. Otherwise GRANT is left empty. */
void asker_admit(const struct journal *journal, const char *path, char grant[QUESTION_GRANT_BYTES]);

#endif
