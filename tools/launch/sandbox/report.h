/* What sandboxes found, on its way from their keepers to the tool. */
#ifndef ENVRACE_TOOLS_LAUNCH_SANDBOX_REPORT_H
#define ENVRACE_TOOLS_LAUNCH_SANDBOX_REPORT_H

#include "launch/sandbox/request.h"

/* Zero-initialise it. */
struct sandbox_report {
    enum world world;     /* the one that the machine could give */
    bool library_watches; /* and not the kernel */
    bool changes_files;   /* these three as the journal has them */
    bool shares;
    bool is_cut_short;
    damage_list damage;
    struct deed misfit; /* the first call that needs an open world */
    struct hindrance hindrance;
    VEC(uint64_t) usual;  /* the hashes of the usual paths that it met */
    const char *why_open; /* why it gave no namespaces, or NULL */
    const char *trouble;  /* why the command did not start, or a new file stays; or NULL */
    struct arena arena;
};

/* Add REPORT to the file at PATH. */
void sandbox_report_add(const struct sandbox_report *report, const char *path);

/* Read and remove that file, or return false. The paths of damage become fit to show, and USUAL,
 * unless it is NULL, learns the usual ones. */
bool sandbox_report_take(struct sandbox_report *report, const char *path,
                         struct usual_files *usual);

void sandbox_report_free(struct sandbox_report *report);

#endif
