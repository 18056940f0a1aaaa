/* What a sandbox is asked for. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_REQUEST_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_REQUEST_H

#include "launch/sandbox/usual_files.h"
#include "rerun/world.h"

enum {
    SANDBOX_PASSAGES = 2
};

struct sandbox_request {
    enum world world;

    /* The command can be run again in an open world. So it is ended at the first call that needs
     * one, and seccomp need not stop the calls that only look at files. */
    bool ends_at_misfit;
    const struct usual_files *usual;
    const char *scratch; /* by its real path; shared by all sandboxes that may run at once */
    const char *report;  /* the file that its findings are added to */

    /* Files that the command shares with the tool, by their real paths. Each may be NULL. */
    const char *passages[SANDBOX_PASSAGES];
};

#endif
