/* Code that a patch takes out must not leave an unused import behind. */
#ifndef ENVRACE_PATCH_RUST_IMPORTS_H
#define ENVRACE_PATCH_RUST_IMPORTS_H

#include "patch/rust/rust_crate.h"

struct removal {
    const struct item *scope; /* the module or the function that it lay in */
    struct source_file *file;
    const struct token *first;
    const struct token *last;
};

typedef VEC(struct removal) removal_list;

/* Take out of the imports in their files the names that only REMOVALS used. */
void imports_prune(struct arena *arena, const struct crate *crate, const removal_list *removals);

#endif
