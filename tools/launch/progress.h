/* Telling the user how far the reruns have got. */
#ifndef ENVRACE_TOOLS_LAUNCH_PROGRESS_H
#define ENVRACE_TOOLS_LAUNCH_PROGRESS_H

#include "rerun/runner.h"

struct progress {
    bool has_terminal;
    size_t reruns;
    double shown_at;
    const struct image *image; /* whose reruns began at image_started */
    double image_started;
};

struct progress progress_begin(void);

/* REQUEST is about to start, with SECONDS_LEFT of the budget. */
void progress_show(struct progress *progress, const struct rerun_request *request,
                   double seconds_left);
void progress_end(const struct progress *progress);

#endif
