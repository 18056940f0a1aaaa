/* The parts that every SARIF log is made of. */
#ifndef ENVRACE_OUTPUT_SARIF_H
#define ENVRACE_OUTPUT_SARIF_H

#include "output/alerts.h"
#include "output/json.h"

enum {
    SARIF_MOST_RESULTS = 25000
};

struct sarif {
    struct labels labels;
    struct source_tree *tree;
};

struct sarif_rule {
    const char *name;
    const char *brief;
    const char *full;
    const char *help;
};

static inline const char *sarif_level(enum alert_level level)
{
    return level == ALERT_ERROR ? "error" : level == ALERT_WARNING ? "warning" : "note";
}

json_t *sarif_rule(const char *id, const struct sarif_rule *rule, enum alert_level level);

/* LINES are inert already. */
json_t *sarif_message(struct sarif *sarif, const char *lines);

/* FRAME has a line in the checkout. TEXT may be NULL. */
json_t *sarif_location(struct sarif *sarif, const struct frame *frame, const char *text);

/* ANCHOR's, or for NULL that of PROGRAM. */
json_t *sarif_main_location(struct sarif *sarif, const struct frame *anchor, const char *program);

/* The whole log, with the report's remarks. Releases the rules, DESCRIBED, and the RESULTS. */
void sarif_print(FILE *out, struct sarif *sarif, const char *tool, json_t *described,
                 json_t *results);

#endif
