/* What a sandbox is asked for. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_REQUEST_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_REQUEST_H

#include "launch/sandbox/used_names.h"
#include "launch/sandbox/usual_files.h"
#include "rerun/world.h"

enum {
    SANDBOX_PASSAGES = 2
};

/* The ways in which a sandbox keeps its command from those of others. */
enum separation {
    SEPARATION_KNOWN = 1 << 0,
    SEPARATION_WATCHED =
        1 << 1, /* it sees each use of a file or an address that they could share */
    SEPARATION_CLOSED = 1 << 2
};

struct sandbox_request {
    enum world world;

    /* The command can be run again in an open world. So it is ended at the first call that needs
     * one, and seccomp need not stop the calls that only look at files. */
    bool ends_at_misfit;

    /* Others may run meanwhile, so unless it is closed, it is cut short before it shares anything.
     */
    bool has_company;
    struct used_names *names; /* may be NULL */
    const struct usual_files *usual;
    const char *scratch; /* by its real path; shared by all sandboxes that may run at once */
    const char *report;  /* the file that its findings are added to */

    /* Files that the command shares with the tool, by their real paths. Each may be NULL. */
    const char *passages[SANDBOX_PASSAGES];
};

#endif
