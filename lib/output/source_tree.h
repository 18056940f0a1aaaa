/* Where a recorded source file lies in the checkout, which may be on another machine by now. */
#ifndef ENVRACE_OUTPUT_SOURCE_TREE_H
#define ENVRACE_OUTPUT_SOURCE_TREE_H

#include "output/labels.h"

/* The root is --source-root, else the repository around the run's folder, else that folder; if the
 * folder is gone, the same is tried for the current one. VIEW must outlive the result. */
struct source_tree *source_tree_open(struct labels *labels);
void source_tree_close(struct source_tree *tree);

const char *source_tree_root(const struct source_tree *tree);

/* FILE relative to the root; NULL if it is NULL or not in the checkout. */
const char *source_tree_path(struct source_tree *tree, const char *file);

/* Line NUMBER of FILE as it is now, or NULL. Only source code below the root is ever read. */
const char *source_tree_line(struct source_tree *tree, const char *file, unsigned number);

/* The innermost of the user's frames that has a line in the checkout, or NULL. */
const struct frame *source_tree_frame(struct source_tree *tree, const struct report_access *access);

/* Where to point at FINDING: its newcomer's own line, else such a frame, of an access without a
 * lock if there is one. Or NULL. */
const struct frame *source_tree_anchor(struct source_tree *tree, const struct finding *finding);

#endif
