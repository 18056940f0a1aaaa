/* Keeping variables' values out of a test's quoted output. */
#ifndef ENVRACE_RERUN_MASK_MASK_H
#define ENVRACE_RERUN_MASK_MASK_H

#include "base/base.h"

/* What stands where the middle of a command's output was dropped. */
#define MASK_GAP "\n[... output left out ...]\n"

struct secret {
    const char *name; /* NULL: VALUE is no secret, and text that it explains is left */
    const char *value;
};

/*
 * Choose what is masked, from the values that any process of the run or of a rerun has WRITTEN and
 * the ENVIRONMENT that the test's process started with. OWN_VARIABLE, which may be NULL, is the
 * race's: its values are always masked, and under its name. Returns the number of *SECRETS, which
 * live in ARENA and point into the arguments.
 */
size_t mask_gather(struct arena *arena, const struct secret *written, size_t written_count,
                   char *const *environment, const char *own_variable, struct secret **secrets);

/*
 * TEXT with each value, and each telling part of one, replaced by its variable's name: plain,
 * escaped, in another case, in hex or in base64. Of two secrets with one value, the first gives its
 * name. Trim and cut only afterwards. The caller frees the result.
 */
char *mask_text(const char *text, const struct secret *secrets, size_t count);

/* MASKED with long lines and a long end cut, and each cut marked. The caller frees it. */
char *mask_cut(const char *masked);

#endif
