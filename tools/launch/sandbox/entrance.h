/* A sandbox for each test process of a command that itself runs as usual; see trace/entrance.h. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_ENTRANCE_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_ENTRANCE_H

#include "launch/environment.h"
#include "launch/sandbox/report.h"

struct entrance {
    const char *scratch;
    enum world world;
    const struct usual_files *usual;
    const char *program; /* a base name; NULL for Rust's test binaries alone */
};

bool entrance_arrange(const struct entrance *entrance, struct environment *environment,
                      struct error *error);

/* What the sandboxes have found since the last call; as sandbox_report_take(). */
void entrance_take_report(const char *scratch, struct sandbox_report *report,
                          struct usual_files *usual);

/* If this program was started as an entrance: run the test process, and end as that does. */
void entrance_take_over(char **argv);

#endif
