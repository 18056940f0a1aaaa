/* What reruns need to know of a harness that can be told which tests to run. */
#ifndef ENVRACE_RERUN_HARNESS_H
#define ENVRACE_RERUN_HARNESS_H

#include "analysis/model/model.h"

struct rerun_harness {
    unsigned host; /* the enum host_flag that shows it */

    /* It cannot be made to run tests in every order, and the more steps, the fewer. */
    bool limits_orders;

    /* Whether the process got as far as its summary. */
    bool (*is_whole)(const char *output);

    /* Also for output that is not whole. */
    bool (*says_failed)(const char *output, const char *test);

    /* Why TEST failed. The caller frees it. */
    char *(*message)(const char *output, const char *test);
};

/* NULL if IMAGE can only be run whole. */
const struct rerun_harness *rerun_harness_of(const struct image *image);

#endif
