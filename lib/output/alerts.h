/* What SARIF and annotations show at a line of source: each cause once, and then the suspects. */
#ifndef ENVRACE_OUTPUT_ALERTS_H
#define ENVRACE_OUTPUT_ALERTS_H

#include "output/source_tree.h"

enum alert_level {
    ALERT_NOTE,    /* a suspect that --fail-on does not count */
    ALERT_WARNING, /* likewise, a cause */
    ALERT_ERROR
};

struct alert {
    const struct finding *const *races; /* the worst first */
    size_t race_count;
    const struct finding *shown; /* the race that it points at */
    const struct frame *anchor;  /* NULL without a line in the checkout */
    enum alert_level level;
    const char *title; /* inert, as the next is */
    const char *body;
};

/* The worst first, in LABELS's arena. */
const struct alert *alerts_list(struct labels *labels, struct source_tree *tree, size_t *count);

#endif
