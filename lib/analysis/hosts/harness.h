/* What the analysis needs to know of the harness that ran an image's tests. */
#ifndef ENVRACE_ANALYSIS_HOSTS_HARNESS_H
#define ENVRACE_ANALYSIS_HOSTS_HARNESS_H

#include <stdbool.h>

struct harness {
    const char *name;
    const char *own_variable; /* that the harness sets for each test; may be NULL */
    unsigned host;            /* the enum host_flag that shows it */
    bool tests_overlap;       /* any two tests count as concurrent */
    bool tests_own_threads;   /* each test is a thread, and the main thread is the harness's own */
    bool tests_are_spans; /* of a thread that goes on to other tests; each has a struct thread */
    bool reads_unseen;    /* tests read a copy of the environment; a walk as each begins stands for
                             that */
};

/* By enum host_flag. Without a known one, tests are those that envrace.h declares, if any. */
const struct harness *harness_of(unsigned host);

#endif
