/* The annotations that every output for GitHub Actions is made of. */
#ifndef ENVRACE_OUTPUT_GITHUB_H
#define ENVRACE_OUTPUT_GITHUB_H

#include "output/alerts.h"

/* Of ALERT it needs the level, the anchor, the title and the body, which ends in a line feed. */
void github_annotate(FILE *out, struct labels *labels, struct source_tree *tree,
                     const struct alert *alert, const char *heading);

/* The report's blind spots, warnings and notes. */
void github_write_remarks(FILE *out, struct labels *labels);

#endif
