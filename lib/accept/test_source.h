/* Whether a test that did not run is still in the sources. */
#ifndef ENVRACE_ACCEPT_TEST_SOURCE_H
#define ENVRACE_ACCEPT_TEST_SOURCE_H

#include "output/source_tree.h"

/* TEST's name without its module or class. */
const char *test_source_leaf(const char *test);

/* The file on the stack of TEST's ACCESS that spells out its name, below the checkout's top. NULL
 * if there is none, as without debug information. */
const char *test_source_file(struct source_tree *tree, const char *test,
                             const struct report_access *access);

/* Whether the checkout is at hand, and its FILE is gone or no longer names TEST. FILE may be NULL.
 */
bool test_source_lacks(struct source_tree *tree, const char *file, const char *test);

#endif
