/* What the analysis needs to know of the harness that ran an image's tests. */
#ifndef ENVRACE_ANALYSIS_HOSTS_HARNESS_H
#define ENVRACE_ANALYSIS_HOSTS_HARNESS_H

#include <stdbool.h>

struct harness {
    const char *name;
    unsigned host;          /* the enum host_flag that shows it */
    bool tests_overlap;     /* any two tests count as concurrent */
    bool tests_own_threads; /* each test is a thread, and the main thread is the harness's own */
};

/* By enum host_flag. Without a known one, tests are those that envrace.h declares, if any. */
const struct harness *harness_of(unsigned host);

#endif
