/* Where the name of each of a crate's functions stands, other than in a definition. */
#ifndef ENVRACE_PATCH_MENTIONS_H
#define ENVRACE_PATCH_MENTIONS_H

#include "patch/rust/rust_crate.h"

struct mention {
    const struct token *token;
    const struct item *user; /* the innermost around it */
    const struct mention *next;
};

/* Fill in CRATE's index, unless it has one. CRATE must have been read. */
void mentions_index(struct crate *crate);

/* The first mention of FUNCTION's name, whatever it means there; or NULL. */
const struct mention *mentions_of(const struct crate *crate, const struct item *function);

#endif
